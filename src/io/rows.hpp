// Tables as text: fields between separators, quoted as in RFC 4180, with whole-line comments.
#pragma once

#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/marks.hpp"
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
  bool next() { return split_plain() || next_of_any_form(); }
  /// As `next`, but a malformed row ends the block instead of throwing.
  bool try_next();

  /// Up to the last field that is not empty.
  std::span<const std::string_view> fields() const { return {fields_.data(), filled_width_}; }
  /// Empty past the end of the row.
  std::string_view operator[](std::size_t column) const {
    return column < width_ ? fields_[column] : std::string_view();
  }
  /// The number of fields, empty ones at the end included.
  std::size_t width() const { return width_; }
  std::string_view text() const { return trimmed({row_begin_, at_}); }
  const char* row_begin() const { return row_begin_; }
  [[noreturn]] void fail(std::string_view message) const { block_.fail(row_begin_, message); }

  const char* row_end() const { return at_; }
  /// Passes over lines that the caller has read itself.
  void skip_to(const char* line) { at_ = line; }

 private:
  bool is_padding(char c) const { return is_blank(c) && (c != separator_ || c == blanks); }
  bool split_plain();
  bool next_of_any_form();
  bool split();
  bool read_quoted(std::string_view& field);
  std::string_view read_unquoted();

  Block block_;
  char separator_;
  const char* at_;
  const char* row_begin_ = nullptr;
  /// As long as the widest row so far.
  std::vector<std::string_view> fields_;
  std::size_t width_ = 0;
  std::size_t filled_width_ = 0;
  std::forward_list<std::string> unescaped_;
  std::string_view fault_;
};

/// Most rows have no padding, and no quotes but those round a whole field. This splits such a row
/// by its marks alone, and gives up on any other.
[[gnu::always_inline]] inline bool RowReader::split_plain() {
  const char* field = at_;
  if (field == block_.end() || *field == byte_order_mark[0]) return false;
  // A comment may be indented.
  if (starts_comment(*field) || *field == '\t') return false;
  const char separator = separator_;
  const char other_separator = separator == blanks ? '\t' : separator;
  std::string_view* const fields = fields_.data();
  const std::size_t room = fields_.size();
  Marks marks(field, separator);
  for (std::size_t width = 1, filled = 0; width <= room; ++width) {
    const char* end = marks.next();
    std::string_view text(field, end);
    if (*field == '"') {
      do end = marks.next();
      while (*end == separator);
      if (*end != '"' || marks.next() != ++end) return false;
      text = {field + 1, end - 1};
    } else if (text.empty() ? separator == blanks : *field == ' ' || end[-1] == ' ') {
      return false;
    }
    fields[width - 1] = text;
    if (!text.empty()) filled = width;
    field = end + 1;
    if (*end == separator || *end == other_separator) continue;
    if (*end == '\r') ++field;
    if (field[-1] != '\n' || filled == 0) return false;
    row_begin_ = std::exchange(at_, field);
    width_ = width;
    filled_width_ = filled;
    return true;
  }
  return false;
}

}  // namespace kleene
