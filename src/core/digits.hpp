// Eight characters at a time, in the bytes of a word.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace kleene {

static_assert(std::endian::native == std::endian::little);

template <class Word = std::uint64_t>
std::uint64_t load_word(const char* at) {
  Word word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

/// Up to eight bytes. Its loads overlap, so as to read nothing beyond them.
inline std::uint64_t load_bytes(const char* at, std::size_t size) {
  const auto byte = [at](std::size_t place) {
    return load_word<std::uint8_t>(at + place) << 8 * place;
  };
  if (size < 4) return size == 0 ? 0 : byte(0) | byte(size / 2) | byte(size - 1);
  return load_word<std::uint32_t>(at) | load_word<std::uint32_t>(at + size - 4) << 8 * (size - 4);
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// `byte` in each byte of a word.
constexpr std::uint64_t in_each_byte(std::uint8_t byte) {
  return std::uint64_t{byte} * 0x0101'0101'0101'0101;
}

/// How many of the eight characters in `word` are digits before the first that is not.
inline unsigned leading_digits(std::uint64_t word) {
  word ^= in_each_byte('0');
  return std::countr_zero(((word + in_each_byte(0x76)) | word) & in_each_byte(0x80)) / 8;
}

/// The number that the first one to eight characters spell, with no branch on their count.
inline std::uint64_t value_of_digits(std::uint64_t word, std::size_t digits) {
  word = (word ^ in_each_byte('0')) << (64 - 8 * digits);
  word = (word * (10 * 0x100 + 1) >> 8) & 0x00ff'00ff'00ff'00ff;
  word = (word * (100 * 0x1'0000 + 1) >> 16) & 0x0000'ffff'0000'ffff;
  return word * (10000 * 0x1'0000'0000 + 1) >> 32;
}

}  // namespace kleene
