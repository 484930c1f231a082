#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "language/rules/program.hpp"

namespace kleene::rules {

struct Literal {
  ValueType type;
  i64 word;
};

/// A number with its sign, `inf`, `true` or `false`. Hexadecimal and binary numbers are integers,
/// but for those that take all 64 bits.
std::optional<Literal> parse_literal(std::string_view text);

/// The literal's word in another type, if it is a value of that type.
std::optional<i64> literal_as(Literal literal, ValueType type);

struct Token {
  enum class Kind { end, word, literal, text, symbol };
  Kind kind = Kind::end;
  u32 offset = 0;
  /// As it is written, quotes included.
  std::string_view spelling{};
  /// What stands between the quotes.
  std::string text{};
};

/// The first token from `offset` on, past spaces and comments.
Token next_token(const Source& source, std::size_t offset);

}  // namespace kleene::rules
