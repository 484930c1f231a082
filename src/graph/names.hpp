#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/array.hpp"
#include "portable/types.hpp"

namespace kleene {

/// A numbered list of distinct texts: a graph's ids, its labels, or the values of a text column.
/// Names that spell integers need no strings. Copies share their data; any thread may read them.
class Names {
 public:
  /// Name `i` is the decimal text of `first + i`.
  struct Numbered {
    i64 first;
  };
  /// Name `i` is the decimal text of item `i`.
  using Integers = Array<const i64>;
  /// Name `i` is `bytes` from `offsets[i]` up to `offsets[i + 1]`.
  struct Texts {
    Array<const u64> offsets;
    Array<const char> bytes;

    std::string_view operator[](std::size_t i) const {
      return {bytes.data() + offsets[i], offsets[i + 1] - offsets[i]};
    }
  };
  using Storage = std::variant<Numbered, Integers, Texts>;

  /// Room to spell any integer.
  using Scratch = char[20];  // NOLINT(modernize-avoid-c-arrays)

  Names() = default;
  Names(u32 count, Storage storage);

  u32 size() const { return count_; }
  bool empty() const { return count_ == 0; }
  const Storage& storage() const { return storage_; }
  /// True if every name is an integer, so that none needs quoting or escaping.
  bool all_integers() const { return !std::holds_alternative<Texts>(storage_); }

  /// Allocates nothing: the view points into this list or into `scratch`.
  std::string_view view(u32 index, Scratch& scratch) const;
  std::string operator[](u32 index) const;

  /// The first few calls scan the list; later ones use an index, built once.
  std::optional<u32> find(std::string_view name) const;
  /// The same for many, ten times as fast in a long list. Gives `absent` for an unknown name.
  std::vector<u32> find_all(std::span<const std::string_view> names) const;
  static constexpr u32 absent = ~0U;

 private:
  class Index;

  u32 count_ = 0;
  Storage storage_;
  std::shared_ptr<Index> index_;
};

}  // namespace kleene
