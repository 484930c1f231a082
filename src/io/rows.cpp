#include "io/rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/digits.hpp"

namespace kleene {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// The first `one`, `other` or line end, found eight bytes at a time.
const char* find_either(const char* at, char one, char other) {
  for (;; at += sizeof(u64)) {
    const u64 word = load_word(at);
    const auto matches = [word](char c) {
      const u64 zeros = word ^ in_each_byte(static_cast<u8>(c));
      return (zeros - in_each_byte(1)) & ~zeros;
    };
    const u64 found = (matches(one) | matches(other) | matches('\n')) & in_each_byte(0x80);
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
}

/// Such a row would otherwise vanish as a comment.
bool starts_with_cell_error(std::string_view line) {
  constexpr std::array errors{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"};
  const std::string_view cell = line.substr(0, line.find_first_of("\t,;"));
  return cell.size() < line.size() && std::ranges::find(errors, cell) != errors.end();
}

struct Closing {
  /// Null if the text ends first.
  const char* quote = nullptr;
  bool passed_doubled = false;
};

/// The quote that ends the field opened at `open`, in lines that stop at `end`.
Closing closing_quote(const char* open, const char* end) {
  Closing closing;
  for (const char* at = open + 1; at != end; ++at) {
    at = find_either(at, '"', '"');
    if (*at == '\n') continue;
    if (at[1] != '"') return {at, closing.passed_doubled};
    closing.passed_doubled = true;
    ++at;
  }
  return closing;
}

/// Whether a quote after this much of a row opens a field.
bool at_field_start(std::string_view before, char separator) {
  if (separator == blanks) return before.empty() || is_blank(before.back());
  while (!before.empty() && before.back() != separator && is_blank(before.back()))
    before.remove_suffix(1);
  return before.empty() || before.back() == separator;
}

/// Just past the row that starts at `row`; null if a quoted field runs on beyond `end`.
const char* end_of_row(const char* row, const char* end, char separator) {
  const char* at = std::find_if_not(row, end, is_blank);
  if (starts_comment(*at)) return find_either(at, '\n', '\n') + 1;
  for (;; ++at) {
    at = find_either(at, '"', '"');
    if (*at == '\n') return at + 1;
    if (at_field_start({row, at}, separator)) at = closing_quote(at, end).quote;
    if (at == nullptr) return nullptr;
  }
}

/// Whether the last quote shows that no field is open, whatever came before: it closes one, or is
/// part of a bare field. Quotes that come in pairs change nothing.
bool ends_outside_quotes(std::string_view lines, char separator) {
  for (;;) {
    const auto* last = static_cast<const char*>(memrchr(lines.data(), '"', lines.size()));
    if (last == nullptr) return true;
    const std::string_view through(lines.data(), last + 1);
    lines = through.substr(0, through.find_last_not_of('"') + 1);
    if ((through.size() - lines.size()) % 2 == 0) continue;
    return !at_field_start(lines.substr(lines.rfind('\n') + 1), separator);
  }
}

/// Only rows with a quote are looked at.
std::size_t whole_rows(std::string_view lines, char separator) {
  if (ends_outside_quotes(lines, separator)) return lines.size();
  const char* const end = lines.data() + lines.size();
  for (std::size_t row = 0; row < lines.size();) {
    if (lines[row] != '"') {
      const std::size_t quote = lines.find('"', row);
      if (quote == npos) break;
      row += lines.substr(row, quote - row).rfind('\n') + 1;
    }
    const char* const next = end_of_row(lines.data() + row, end, separator);
    if (next == nullptr) return row;
    row = static_cast<std::size_t>(next - lines.data());
  }
  return lines.size();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char c) { return is_blank(c) || c == '\n'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool is_blank_or_comment(std::string_view line) {
  line = trimmed(line);
  return line.empty() || (starts_comment(line.front()) && !starts_with_cell_error(line));
}

Records table_records(char separator) {
  return {[separator](std::string_view lines) { return whole_rows(lines, separator); }};
}

bool RowReader::next_of_any_form() {
  if (try_next()) return true;
  if (!fault_.empty()) fail(fault_);
  return false;
}

bool RowReader::try_next() {
  while (at_ != block_.end()) {
    // Files joined with `cat` have a byte-order mark at each seam.
    if (std::string_view(at_, block_.end()).starts_with(byte_order_mark))
      at_ += byte_order_mark.size();
    row_begin_ = at_;
    const char* first = at_;
    while (is_blank(*first)) ++first;
    if (starts_comment(*first)) {
      at_ = find_either(first, '\n', '\n') + 1;
      if (!starts_with_cell_error({first, at_})) continue;
      fault_ = "the row starts with a spreadsheet error, such as #N/A or #REF!, in place of an id";
      return false;
    }
    if (!split()) return false;
    if (filled_width_ != 0) return true;
  }
  return false;
}

bool RowReader::split() {
  width_ = filled_width_ = 0;
  for (;;) {
    while (is_padding(*at_)) ++at_;
    if (separator_ == blanks && *at_ == '\n') break;
    if (width_ == max_columns) {
      fault_ = "the row has more than the limit of 16384 columns";
      return false;
    }
    if (width_ == fields_.size()) fields_.emplace_back();
    std::string_view& field = fields_[width_++];
    if (*at_ != '"') {
      field = read_unquoted();
    } else if (!read_quoted(field)) {
      return false;
    }
    if (!field.empty()) filled_width_ = width_;
    if (*at_ == '\n') break;
    ++at_;
  }
  ++at_;
  return true;
}

std::string_view RowReader::read_unquoted() {
  const char* const begin = at_;
  at_ = find_either(at_, separator_, separator_ == blanks ? '\t' : separator_);
  const char* end = at_;
  while (end != begin && is_blank(end[-1])) --end;
  return {begin, end};
}

bool RowReader::read_quoted(std::string_view& field) {
  const auto [close, has_doubled] = closing_quote(at_, block_.end());
  if (close == nullptr) {
    fault_ = "a quote is opened and never closed";
    return false;
  }
  field = {at_ + 1, close};
  const char* after = close + 1;
  while (is_padding(*after) && (separator_ != blanks || *after == '\r')) ++after;
  if (*after != '\n' && *after != separator_ && !(separator_ == blanks && *after == '\t')) {
    // Tab-separated files are often written with no quoting at all.
    if (separator_ == '\t' && field.find_first_of("\t\n") == npos) {
      field = read_unquoted();
      return true;
    }
    fault_ = "text follows a closing quote: inside a quoted field, write a quote twice";
    return false;
  }
  if (has_doubled) {
    std::string& text = unescaped_.emplace_front();
    for (std::size_t i = 0; i < field.size(); i += field[i] == '"' ? 2 : 1) text += field[i];
    field = text;
  }
  at_ = after;
  return true;
}

}  // namespace kleene
