#include "io/table.hpp"

#include "core/in_order.hpp"

namespace kleene {

Table::Table(const WriteOptions& options, std::vector<std::string> columns)
    : file_(options.path),
      columns_(std::move(columns)),
      threads_(options.threads),
      pending_(options.format, columns_) {
  if (options.format == OutputFormat::jsonl) return;
  for (const std::string& column : columns_) pending_.add_formatted(column);
}

void Table::add_rows(std::size_t count, const Print& print, std::size_t piece_rows) {
  if (count <= piece_rows) {
    print(pending_, 0, count);
    if (pending_.text().size() >= flush_bytes) flush();
    return;
  }
  flush();
  std::size_t next = 0;
  InOrder::run(threads_, [&](InOrder& order) {
    Lines lines(pending_.format(), columns_);
    std::size_t begin = 0;
    order.work([&] { return (begin = std::exchange(next, next + piece_rows)) < count; },
               [&] { print(lines, begin, std::min(count, begin + piece_rows)); },
               [&] {
                 file_.write(lines.text());
                 lines.clear();
               });
  });
}

void Table::write(std::string_view text) {
  flush();
  file_.write(text);
}

void Table::commit() {
  flush();
  file_.commit();
}

void Table::flush() {
  file_.write(pending_.text());
  pending_.clear();
}

}  // namespace kleene
