// Tables as text: fields between separators, quoted as in RFC 4180, with whole-line comments.
#pragma once

#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_input.hpp"

namespace kleene {

/// As a separator, it stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';
inline constexpr std::size_t max_columns = 16384;

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr bool starts_comment(char c) { return c == '#' || c == '%'; }

/// Without blanks or a line end at either side.
std::string_view trimmed(std::string_view text);
bool is_blank_or_comment(std::string_view line);

/// Divides a table only between rows, though a quoted field may span lines.
Records table_records(char separator);

/// Steps through the rows of a block, passing over comments and rows with nothing in them.
/// The fields stay valid for as long as the reader and the block's text do.
class RowReader {
 public:
  RowReader(const Block& block, char separator)
      : block_(block), separator_(separator), at_(block.begin()) {}

  /// False at the end of the block.
  bool next();
  /// As `next`, but a malformed row ends the block instead of throwing.
  bool try_next();

  /// Up to the last field that is not empty.
  std::span<const std::string_view> fields() const { return {fields_.data(), filled_width_}; }
  /// Empty past the end of the row.
  std::string_view operator[](std::size_t column) const {
    return column < fields_.size() ? fields_[column] : std::string_view();
  }
  /// The number of fields, empty ones at the end included.
  std::size_t width() const { return fields_.size(); }
  std::string_view text() const { return trimmed({row_begin_, at_}); }
  const char* row_begin() const { return row_begin_; }
  [[noreturn]] void fail(std::string_view message) const { block_.fail(row_begin_, message); }

  /// The start of the next line. A caller may read lines itself, and then move this past them.
  const char*& position() { return at_; }

 private:
  bool is_padding(char c) const { return is_blank(c) && (c != separator_ || c == blanks); }
  bool split();
  bool read_quoted();
  void read_plain();

  Block block_;
  char separator_;
  const char* at_;
  const char* row_begin_ = nullptr;
  std::vector<std::string_view> fields_;
  std::size_t filled_width_ = 0;
  std::forward_list<std::string> unescaped_;
  std::string_view fault_;
};

}  // namespace kleene
