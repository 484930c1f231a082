#pragma once

#include <xxhash.h>

#include <optional>
#include <string_view>

#include "core/digits.hpp"
#include "portable/types.hpp"

namespace kleene {

/// The integer that prints as exactly `text`: "7" and "-7", but not "007", "+7" or "-0".
std::optional<i64> canonical_integer(std::string_view text);

/// Drawn afresh in each process, so that no file can be made to collide. No result depends on it.
u64 name_seed();

/// Twelve bytes that stand for a name. They are the name itself if it is an integer or a short
/// text, so finding it reads no other memory. For a long text they are a hash, to be confirmed.
struct NameKey {
  static constexpr u32 most_inline = 11;
  /// The last byte is one of these, or the size of a short text.
  static constexpr u32 integer_tag = 12U << 24;
  static constexpr u32 long_tag = 13U << 24;

  u64 low = 0;
  u32 high = 0;
  /// Set by the index that it is sought in.
  u32 hash = 0;

  static NameKey of(i64 name) { return {static_cast<u64>(name), integer_tag}; }
  static NameKey of(std::string_view name, u64 seed);

  bool is_integer() const { return high == integer_tag; }
  bool is_long() const { return high == long_tag; }
  std::string_view short_text() const { return {reinterpret_cast<const char*>(this), high >> 24}; }
};

[[gnu::always_inline]] inline NameKey NameKey::of(std::string_view name, u64 seed) {
  const char* const at = name.data();
  const std::size_t size = name.size();
  const u64 first = size > 8 ? load_word(at) : load_bytes(at, size);
  if (const auto lead = static_cast<u8>(first); lead >= '-' && lead <= '9') {
    if (leading_digits(first) == size && (lead != '0' || size == 1)) {
      return of(static_cast<i64>(value_of_digits(first, size)));
    }
    if (const std::optional<i64> value = canonical_integer(name)) return of(*value);
  }
  if (size > most_inline) return {XXH3_64bits_withSeed(at, size, seed), long_tag};
  const u64 rest = size > 8 ? load_word<u32>(at + size - 4) >> 8 * (12 - size) : 0;
  return {first, static_cast<u32>(rest | size << 24)};
}

}  // namespace kleene
