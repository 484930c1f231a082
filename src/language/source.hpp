#pragma once

#include <string_view>

namespace kleene {

/// Text that a user wrote, for errors that point into it.
struct Source {
  /// A file's name, or what the text is.
  std::string_view name;
  std::string_view text;

  /// Throws an `InputError`: `name:line:column: message`, the line, and a caret under this byte.
  [[noreturn]] void fail(std::size_t offset, std::string_view message) const;
};

}  // namespace kleene
