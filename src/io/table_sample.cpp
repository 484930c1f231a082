#include "io/table_sample.hpp"

#include <algorithm>

#include "io/numbers.hpp"

namespace kleene {
namespace {

constexpr std::size_t sample_size = 48;

/// True for "1 2\t3" or "1 2 0,5": numbers with blanks between them, whatever else the row holds.
bool has_blank_separated_ends(const SampleRow& row) {
  return row.fields.size() >= 2 && is_integer(row.fields[0]) && is_integer(row.fields[1]);
}

/// Tabs that are doubled or mixed with spaces only line the columns up, if all else is numbers.
bool is_aligned_numbers(const std::vector<SampleRow>& rows) {
  const auto is_uneven = [](const SampleRow& row) {
    return row.text.find(' ') != std::string_view::npos ||
           row.text.find("\t\t") != std::string_view::npos;
  };
  return std::ranges::any_of(rows, is_uneven) &&
         std::ranges::all_of(
             rows, [](const SampleRow& row) { return std::ranges::all_of(row.fields, is_number); });
}

bool has_open_bracket(std::string_view text) {
  const auto count = [text](char c) { return std::ranges::count(text, c); };
  return count('(') > count(')') || count('[') > count(']') || count('{') > count('}');
}

/// As a comma does to `f(int,int) g()`, and a semicolon to `Lapp/Main;,Lapp/Web;`.
bool cuts_an_id(const SampleRow& row) {
  const auto starts_at_comma = [](const std::string& field) {
    return field.size() > 1 && field[0] == ',' && !is_digit(field[1]);
  };
  if (row.text.find(";,") != std::string_view::npos &&
      std::ranges::any_of(row.fields, starts_at_comma))
    return true;
  return std::ranges::any_of(row.fields, has_open_bracket) && !has_open_bracket(row.text);
}

}  // namespace

bool is_number(std::string_view text) { return parse_number(text).kind != ParsedNumber::none; }

bool is_integer(std::string_view text) {
  const ParsedNumber::Kind kind = parse_number(text).kind;
  return kind == ParsedNumber::integer || kind == ParsedNumber::huge_integer;
}

std::size_t SampleRow::filled_count() const {
  return fields.size() - static_cast<std::size_t>(std::ranges::count(fields, ""));
}

void skip_separator_hint(TextInput& input) {
  const std::string_view text = input.peek().text;
  const std::string_view line = text.substr(0, text.find('\n') + 1);
  if (line.starts_with("sep=") && line.find_first_not_of(",;\t\r\n", 4) == std::string_view::npos) {
    input.skip_to(line.data() + line.size());
  }
}

Block peek_table(TextInput& input, std::string* last_comment) {
  input.peek_line([&](std::string_view line) {
    if (!is_blank_or_comment(line)) return false;
    if (last_comment != nullptr && !trimmed(line).empty()) *last_comment = trimmed(line).substr(1);
    return true;
  });
  skip_separator_hint(input);
  return input.peek();
}

std::vector<SampleRow> sample_rows(const Block& head, char separator) {
  std::vector<SampleRow> rows;
  RowReader reader(head, separator);
  while (rows.size() < sample_size && reader.try_next()) {
    rows.push_back({{reader.fields().begin(), reader.fields().end()},
                    reader.text(),
                    reader.row_begin(),
                    reader.row_end()});
  }
  return rows;
}

char detect_separator(const Block& head) {
  const std::vector<SampleRow> by_blanks = sample_rows(head, blanks);
  const bool numbered =
      !by_blanks.empty() && std::ranges::all_of(by_blanks, has_blank_separated_ends);
  if (numbered && is_aligned_numbers(by_blanks)) return blanks;
  for (const char separator : separators) {
    if (separator == blanks || (numbered && separator != '\t')) break;
    const std::vector<SampleRow> rows = sample_rows(head, separator);
    const auto divided =
        std::ranges::count_if(rows, [](const SampleRow& row) { return row.fields.size() >= 2; });
    if (separator != '\t' && 2 * std::ranges::count_if(rows, cuts_an_id) > divided) continue;
    // As in a table of nodes whose one column is mostly empty.
    const auto open_ended = std::ranges::count_if(rows, [&](const SampleRow& row) {
      return row.fields.size() == 1 && trimmed(row.text).ends_with(separator);
    });
    if (divided > 0 && 2 * (divided + open_ended) >= std::ssize(rows)) return separator;
  }
  return blanks;
}

}  // namespace kleene
