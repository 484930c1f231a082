#include "io/table.hpp"

#include <fmt/core.h>

#include <array>

#include "io/escape.hpp"

namespace kleene {

Table::Table(const WriteOptions& options, const std::vector<std::string_view>& columns)
    : file_(options.path), format_(options.format) {
  for (const std::string_view column : columns) {
    const bool first = before_.empty();
    if (format_ == OutputFormat::jsonl) {
      before_.push_back(fmt::format("{}\"{}\":", first ? '{' : ',', column));
    } else {
      before_.emplace_back(first ? "" : format_ == OutputFormat::csv ? "," : "\t");
    }
  }
  if (format_ == OutputFormat::jsonl) return;
  for (const std::string_view column : columns) add_formatted(column);
}

void Table::add_text(std::string_view text) {
  pending_ += before_[column_];
  append_field(format_, text, pending_);
  end_field();
}

void Table::add_number(Number number) {
  std::array<char, max_number_length> text{};
  const auto print = [&](auto value) { return print_number(text.data(), value, format_); };
  add_formatted({text.data(), std::visit(print, number)});
}

void Table::add_formatted(std::string_view field) {
  pending_ += before_[column_];
  pending_ += field;
  end_field();
}

void Table::end_field() {
  constexpr std::size_t flush_bytes = 1 << 18;
  if (++column_ < before_.size()) return;
  column_ = 0;
  pending_ += line_end();
  if (pending_.size() >= flush_bytes) flush();
}

void Table::write_lines(std::string_view lines) {
  flush();
  file_.write(lines);
}

void Table::commit() {
  flush();
  file_.commit();
}

void Table::flush() {
  file_.write(pending_);
  pending_.clear();
}

}  // namespace kleene
