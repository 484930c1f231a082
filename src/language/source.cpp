#include "language/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "kleene/error.hpp"

namespace kleene {
namespace {

/// Bytes shown on each side of the caret.
constexpr std::size_t context = 60;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

std::size_t width(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

/// Tabs would move the caret, and other control characters could drive the terminal.
std::string blanked(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; }, ' ');
  return shown;
}

}  // namespace

void Source::fail(std::size_t offset, std::string_view message) const {
  const std::string_view before = text.substr(0, offset);
  const std::size_t line_begin = before.rfind('\n') + 1;
  const std::size_t line_end = std::min(text.find_first_of("\r\n", offset), text.size());

  std::size_t begin = offset - std::min(context, offset - line_begin);
  while (begin < offset && !starts_character(text[begin])) ++begin;
  std::size_t end = std::min(line_end, offset + context);
  while (end < line_end && end > offset && !starts_character(text[end])) --end;

  const std::string_view lead = begin > line_begin ? "..." : "";
  throw InputError(
      fmt::format("{}:{}:{}: {}\n  {}{}{}\n  {:{}}^", name, std::ranges::count(before, '\n') + 1,
                  width(before.substr(line_begin)) + 1, blanked(message), lead,
                  blanked(text.substr(begin, end - begin)), end < line_end ? "..." : "", "",
                  lead.size() + width(before.substr(begin))));
}

}  // namespace kleene
