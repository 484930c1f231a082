#include "io/lines.hpp"

#include <fmt/core.h>

#include "io/escape.hpp"

namespace kleene {

Lines::Lines(OutputFormat format, std::span<const std::string> columns)
    : format_(format),
      separator_(format == OutputFormat::tsv ? '\t' : ','),
      column_count_(columns.size()) {
  if (!json()) return;
  for (const std::string& column : columns) {
    keys_.push_back(fmt::format("{}\"{}\":", keys_.empty() ? "{" : "", column));
    key_room_ = std::max(key_room_, keys_.back().size());
  }
}

void Lines::add_text(std::string_view text) {
  if (!is_plain_field(text)) {
    escaped_.clear();
    append_field(format_, text, escaped_);
    return add_formatted(escaped_);
  }
  char* out = begin_field(text.size() + 2);
  if (json()) *out++ = '"';
  out = copy(out, text);
  if (json()) *out++ = '"';
  end_field(out);
}

}  // namespace kleene
