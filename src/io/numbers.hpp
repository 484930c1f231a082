#pragma once

#include <bit>
#include <charconv>
#include <cstring>
#include <string_view>

#include "core/digits.hpp"
#include "portable/types.hpp"

namespace kleene {

/// Reads up to 18 digits at `at`, which lies in a `Block`, and returns their end. The first eight
/// are converted at once, without a branch on how many there are.
inline const char* scan_digits(const char* at, u64& value) {
  const u64 word = load_word(at);
  const unsigned digits = leading_digits(word);
  if (digits == 0) return at;
  value = value_of_digits(word, digits);
  const char* end = at + digits;
  if (digits == 8) {
    for (; is_digit(*end) && end - at < 18; ++end)
      value = value * 10 + static_cast<u64>(*end - '0');
  }
  return end;
}

inline constexpr std::size_t max_number_length = 24;

/// An integer, or the shortest text that reads back as the same float. Returns its end, and may
/// write anywhere in `max_number_length` bytes. Up to eight digits are made at once, by halving
/// within the lanes of a word.
template <class Value>
[[gnu::always_inline]] inline char* print_number(char* out, Value value) {
  if constexpr (std::is_integral_v<Value>) {
    if (const auto natural = static_cast<u64>(value); natural < 100'000'000) {
      const u64 fours = natural / 10000 | natural % 10000 << 32;
      const u64 hundreds = (fours * 10486 >> 20) & 0x7f'0000'007f;
      const u64 twos = hundreds | (fours - 100 * hundreds) << 16;
      const u64 tens = (twos * 103 >> 10) & 0x000f'000f'000f'000f;
      const u64 digits = tens | (twos - 10 * tens) << 8;
      const int zeros = std::countr_zero(digits | u64{1} << 56) / 8;
      const u64 word = (digits | in_each_byte('0')) >> 8 * zeros;
      std::memcpy(out, &word, sizeof word);
      return out + 8 - zeros;
    }
  }
  return std::to_chars(out, out + max_number_length, value).ptr;
}

struct ParsedNumber {
  /// A `huge_integer` is written as an integer, but does not fit one.
  enum Kind { none, integer, huge_integer, real };

  Kind kind = none;
  i64 as_integer = 0;
  /// Set for every kind. A value too large for a double is the largest finite one.
  double as_real = 0;
};

ParsedNumber parse_number(std::string_view text);

/// The decimal marks seen in a column of a semicolon file, whose "1.234" may mean a thousand and
/// more.
struct DecimalMarks {
  bool comma = false;
  /// A point that cannot be grouping thousands, as in "1.5".
  bool sure_point = false;
  bool doubtful_point = false;

  /// As `parse_number`, with either mark.
  ParsedNumber parse(std::string_view text);
  void merge(const DecimalMarks& other);
  bool ambiguous() const { return doubtful_point && (comma || !sure_point); }
};

}  // namespace kleene
