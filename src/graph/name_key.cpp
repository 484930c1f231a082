#include "graph/name_key.hpp"

#include <limits>
#include <random>

namespace kleene {

std::optional<i64> canonical_integer(std::string_view text) {
  if (text == "0") return 0;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty() || text.size() > 19 || text[0] == '0') return std::nullopt;
  u64 value = 0;
  for (std::size_t size = (text.size() - 1) % 8 + 1; !text.empty(); size = 8) {
    const u64 word = load_bytes(text.data(), size);
    if (leading_digits(word) != size) return std::nullopt;
    value = value * 100'000'000 + value_of_digits(word, size);
    text.remove_prefix(size);
  }
  if (value > u64{std::numeric_limits<i64>::max()} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<i64>(negative ? 0 - value : value);
}

u64 name_seed() {
  static const u64 seed = u64{std::random_device()()} << 32 | std::random_device()();
  return seed;
}

}  // namespace kleene
