// The first rows of a table, from which its separator and its header are worked out.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "io/rows.hpp"

namespace kleene {

/// In order of preference.
inline constexpr std::array<char, 4> separators{'\t', ';', ',', blanks};

struct SampleRow {
  /// Up to the last that is not empty.
  std::vector<std::string> fields;
  std::string_view text;
  const char* begin = nullptr;
  const char* end = nullptr;

  std::size_t filled_count() const;
};

/// Passes over a line such as "sep=;", which is written for Excel.
void skip_separator_hint(TextInput& input);

/// Passes over the comments at the top of `input`, and returns the lines after them.
Block peek_table(TextInput& input, std::string* last_comment = nullptr);

/// The first few dozen rows of `head`, or those before a malformed one.
std::vector<SampleRow> sample_rows(const Block& head, char separator);

/// The first separator that divides most rows, and not in the middle of their ids.
char detect_separator(const Block& head);

bool is_number(std::string_view text);
bool is_integer(std::string_view text);

}  // namespace kleene
