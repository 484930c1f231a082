#include "language/rules/tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/digits.hpp"
#include "core/quoted.hpp"
#include "portable/rules.hpp"

namespace kleene::rules {
namespace {

bool is_word_byte(char c) {
  return is_digit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

template <class T, class... Base>
std::optional<T> whole(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

int base_of(std::string_view text) {
  if (text.size() < 2 || text[0] != '0') return 10;
  if ((text[1] | 32) == 'x') return 16;
  return (text[1] | 32) == 'b' ? 2 : 10;
}

std::size_t number_length(std::string_view text) {
  std::size_t end = 1;
  for (; end < text.size(); ++end) {
    const bool exponent_sign = (text[end] == '-' || text[end] == '+') &&
                               (text[end - 1] | 32) == 'e' && base_of(text) == 10;
    if (!is_word_byte(text[end]) && text[end] != '.' && !exponent_sign) break;
  }
  return end;
}

std::size_t skip_blanks(std::string_view text, std::size_t offset) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view no_break_space = "\xc2\xa0";
  for (;;) {
    offset = std::min(text.find_first_not_of(" \t\r\n", offset), text.size());
    const std::string_view rest = text.substr(offset);
    if (rest.starts_with('#')) {
      offset = text.find_first_of("\r\n", offset);
    } else if (rest.starts_with(byte_order_mark)) {
      offset += byte_order_mark.size();
    } else if (rest.starts_with(no_break_space)) {
      offset += no_break_space.size();
    } else {
      return offset;
    }
  }
}

/// Returns its length with the quotes.
std::size_t read_quoted(const Source& source, std::string_view rest, Token& token) {
  for (std::size_t at = 1; at < rest.size() && rest[at] != '\n'; ++at) {
    if (rest[at] == rest[0]) return at + 1;
    if (rest[at] == '\\' && at + 1 < rest.size() &&
        (rest[at + 1] == '\\' || rest[at + 1] == rest[0]))
      ++at;
    token.text += rest[at];
  }
  source.fail(token.offset, fmt::format("this text has no closing {} on its line", rest[0]));
}

std::size_t symbol_length(const Source& source, std::string_view rest, std::size_t offset) {
  for (const std::string_view pair : {"<=", ">=", "==", "!=", "<<", ">>", "&&", "||"}) {
    if (rest.starts_with(pair)) return pair.size();
  }
  if (std::string_view("+-*/%&|^~!<>=?:;,.()").find(rest[0]) != std::string_view::npos) return 1;
  std::size_t length = 1;
  while (length < rest.size() && (rest[length] & 0xc0) == 0x80) ++length;
  source.fail(
      offset,
      fmt::format("unexpected {}{}", in_quotes(rest.substr(0, length)),
                  length > 1 ? ": outside text, use plain ASCII quotes, signs and names" : ""));
}

}  // namespace

std::optional<Literal> parse_literal(std::string_view text) {
  if (text == "true" || text == "false") return Literal{ValueType::boolean, text == "true" ? 1 : 0};
  if (const int base = base_of(text); base != 10) {
    const auto bits = whole<u64>(text.substr(2), base);
    if (!bits) return std::nullopt;
    return Literal{*bits > no_key ? ValueType::bits : ValueType::integer, static_cast<i64>(*bits)};
  }
  if (text.find_first_not_of("-0123456789") == std::string_view::npos) {
    const auto integer = whole<i64>(text);
    return integer ? std::optional(Literal{ValueType::integer, *integer}) : std::nullopt;
  }
  const auto number = whole<double>(text);
  if (!number || std::isnan(*number)) return std::nullopt;
  return Literal{ValueType::real, word_of(*number)};
}

std::optional<i64> literal_as(Literal literal, ValueType type) {
  if (literal.type == type) return literal.word;
  if (literal.type != ValueType::integer) return std::nullopt;
  if (type == ValueType::real) return op::to_real(literal.word);
  const bool fits = type == ValueType::bits || literal.word == 0 || literal.word == 1;
  return fits ? std::optional(literal.word) : std::nullopt;
}

Token next_token(const Source& source, std::size_t offset) {
  Token token{.offset = static_cast<u32>(skip_blanks(source.text, offset))};
  const std::string_view rest = source.text.substr(token.offset);
  if (rest.empty()) return {.offset = static_cast<u32>(offset)};

  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    token.kind = Token::Kind::literal;
    token.spelling = rest.substr(0, number_length(rest));
    if (!parse_literal(token.spelling)) {
      source.fail(token.offset,
                  fmt::format("{} is no number that fits 64 bits: write 12, 1.5e30, 0xff or 0b101",
                              in_quotes(token.spelling)));
    }
  } else if (is_word_byte(rest[0])) {
    token.kind = Token::Kind::word;
    token.spelling = {rest.begin(), std::ranges::find_if_not(rest, is_word_byte)};
  } else if (rest[0] == '"' || rest[0] == '\'') {
    token.kind = Token::Kind::text;
    token.spelling = rest.substr(0, read_quoted(source, rest, token));
  } else {
    token.kind = Token::Kind::symbol;
    token.spelling = rest.substr(0, symbol_length(source, rest, token.offset));
  }
  return token;
}

}  // namespace kleene::rules
