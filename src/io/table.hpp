#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/atomic_file.hpp"
#include "io/lines.hpp"

namespace kleene {

/// A file of `Lines`, under a header unless it is JSON. Nothing is written until much text has
/// gathered, so a run that is refused prints nothing.
class Table {
 public:
  /// Gives `lines` the fields of the rows from `begin` up to `end`. Threads call it side by side.
  using Print = std::function<void(Lines& lines, std::size_t begin, std::size_t end)>;

  Table(const WriteOptions& options, std::vector<std::string> columns);

  /// Many rows are shared among threads: each formats a piece that fits its cache, and writes it
  /// when its turn comes.
  void add_rows(std::size_t count, const Print& print, std::size_t piece_rows = 1 << 14);
  void write(std::string_view text);
  void commit();

 private:
  void flush();

  AtomicFile file_;
  std::vector<std::string> columns_;
  unsigned threads_;
  Lines pending_;
};

}  // namespace kleene
