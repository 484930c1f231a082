#include "io/escape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

namespace kleene {
namespace {

/// The bytes that every format copies as they are, wherever in a field they stand.
constexpr auto plain_bytes = [] {
  std::array<bool, 256> plain{};
  for (char byte = ' '; byte <= '~'; ++byte) {
    plain[byte] = std::string_view("\"\\,;&").find(byte) == std::string_view::npos;
  }
  return plain;
}();

struct Character {
  std::string_view bytes;
  /// A byte that is not part of valid UTF-8 has the code U+DC00 plus its value, as in Python.
  char32_t code;

  bool control() const { return code < ' ' || (code >= 0x7f && code < 0xa0); }
  bool surrogate() const { return code >= 0xd800 && code < 0xe000; }
};

Character first_character(std::string_view text) {
  const auto byte = [&](std::size_t place) { return static_cast<unsigned char>(text[place]); };
  if (byte(0) < 0x80) return {text.substr(0, 1), byte(0)};
  const Character stray{text.substr(0, 1), char32_t{0xdc00} + byte(0)};
  const std::size_t size = std::countl_one(byte(0));
  if (size < 2 || size > 4 || size > text.size()) return stray;
  Character found{text.substr(0, size), byte(0) & (0x7fU >> size)};
  for (std::size_t place = 1; place < size; ++place) {
    if ((byte(place) & 0xc0) != 0x80) return stray;
    found.code = found.code << 6 | (byte(place) & 0x3f);
  }
  constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};
  return found.code < least[size - 2] || found.code > 0x10ffff || found.surrogate() ? stray : found;
}

/// `spell` gives a character's replacement, or nothing to keep it.
template <class Spell>
void append_spelled(std::string_view text, std::string& out, Spell spell) {
  const auto plain = [](unsigned char byte) { return plain_bytes[byte]; };
  while (true) {
    const std::size_t run = std::ranges::find_if_not(text, plain) - text.begin();
    out += text.substr(0, run);
    if (run == text.size()) return;
    const Character next = first_character(text.substr(run));
    const std::string replacement = spell(next);
    out += replacement.empty() ? next.bytes : replacement;
    text.remove_prefix(run + next.bytes.size());
  }
}

std::string code_of(Character next) { return fmt::format("\\u{:04x}", unsigned{next.code}); }

std::string for_terminal(Character next) {
  return next.control() && next.code != '\t' && next.code != '\n' ? code_of(next) : "";
}

std::string for_tsv(Character next) {
  switch (next.code) {
    case '\\':
      return "\\\\";
    case '\t':
      return "\\t";
    case '\n':
      return "\\n";
    case '\r':
      return "\\r";
    default:
      return for_terminal(next);
  }
}

std::string for_json(Character next) {
  if (next.code == '"') return "\\\"";
  return next.surrogate() ? code_of(next) : for_tsv(next);
}

/// Graphviz reads backslashes and HTML entities in a label.
std::string for_dot(Character next) {
  if (next.code == '&') return "&amp;";
  return next.control() || next.surrogate() ? fmt::format("\\{}", for_json(next)) : for_json(next);
}

std::string for_csv(Character next) { return next.code == '"' ? "\"\"" : for_terminal(next); }

/// A negative number is no formula, and is a common id.
bool looks_like_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  if (text.starts_with('-')) return text.find_first_not_of("0123456789.", 1) != std::string::npos;
  return text.find_first_of("=+@") == 0;
}

}  // namespace

bool is_plain_field(std::string_view text) {
  // Whatever starts a formula comes before the digits, or is one of two others.
  bool plain = !text.empty() && text[0] >= '.' && text[0] != '=' && text[0] != '@';
  for (const unsigned char byte : text) plain &= plain_bytes[byte];
  return plain;
}

void append_field(OutputFormat format, std::string_view text, std::string& out) {
  if (format == OutputFormat::tsv) return append_spelled(text, out, for_tsv);
  const bool csv = format == OutputFormat::csv;
  // Some spreadsheets split on semicolons or tabs, which could start a formula in mid-field.
  const bool quoted = !csv || text.find_first_of(",;\"\t\n") != std::string_view::npos;
  if (quoted) out += '"';
  if (csv && looks_like_formula(text)) out += '\'';
  append_spelled(text, out, csv ? for_csv : format == OutputFormat::dot ? for_dot : for_json);
  if (quoted) out += '"';
}

std::string printable(std::string_view text) {
  std::string out;
  append_spelled(text, out, for_terminal);
  return out;
}

}  // namespace kleene
