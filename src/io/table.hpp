// TSV, CSV and JSON Lines as one thing: lines of fields, with fixed text between them.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "io/atomic_file.hpp"
#include "kleene/write.hpp"

namespace kleene {

/// Nothing is written until much text has gathered, so a run that is refused prints no header.
class Table {
 public:
  Table(const WriteOptions& options, const std::vector<std::string_view>& columns);

  OutputFormat format() const { return format_; }
  /// What stands before a column's field, and after the last.
  std::string_view before(std::size_t column) const { return before_[column]; }
  std::string_view line_end() const { return format_ == OutputFormat::jsonl ? "}\n" : "\n"; }

  /// Each adds the next field of the line.
  void add_text(std::string_view text);
  void add_number(Number number);
  void add_count(std::uint64_t count) { add_number(static_cast<std::int64_t>(count)); }
  /// A field that is already in the table's format.
  void add_formatted(std::string_view field);

  /// Whole lines, made elsewhere.
  void write_lines(std::string_view lines);
  void commit();

 private:
  void flush();
  void end_field();

  AtomicFile file_;
  OutputFormat format_;
  std::vector<std::string> before_;
  std::size_t column_ = 0;
  std::string pending_;
};

inline constexpr std::size_t max_number_length = 24;

/// An integer, or the shortest text that reads back as the same float. Returns its end.
template <class Value>
char* print_number(char* out, Value value) {
  return std::to_chars(out, out + max_number_length, value).ptr;
}

inline char* print_word(char* out, std::string_view word) {
  return std::ranges::copy(word, out).out;
}

/// JSON has no infinity, but a number too large for a float reads back as one.
template <class Value>
char* print_number(char* out, Value value, OutputFormat format) {
  if (format == OutputFormat::jsonl && std::isinf(value))
    return print_word(out, value > 0 ? "1e999" : "-1e999");
  return print_number(out, value);
}

}  // namespace kleene
