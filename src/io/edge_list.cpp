#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/quoted.hpp"
#include "io/blocks.hpp"
#include "io/cell_collector.hpp"
#include "io/formats.hpp"
#include "io/table_sample.hpp"
#include "io/weight_collector.hpp"

namespace kleene {
namespace {

/// The columns of the whole file so far.
struct Collected {
  ListedNodes nodes;
  GrowingArray<NodeId> sources{};
  GrowingArray<NodeId> targets{};
  WeightCollector weights{};
  NameTable label_names{};
  GrowingArray<LabelId> labels{};
  std::vector<CellCollector> attributes{};
};

/// The end of an id at `at` that spells a natural number as it would be printed; null for any
/// other.
const char* scan_natural_id(const char* at, u64& value) {
  const char* const end = scan_digits(at, value);
  return end == at || (*at == '0' && end - at > 1) ? nullptr : end;
}

/// The start of the next line if `at` is the end of this one, and otherwise null.
const char* past_line_end(const char* at) {
  if (*at == '\r') ++at;
  return *at == '\n' ? at + 1 : nullptr;
}

class EdgeWorker final : public BlockWorker {
 public:
  EdgeWorker(const EdgeLayout& layout, Collected& all)
      : layout_(layout),
        roles_(layout.roles),
        required_width_(roles_.required_width()),
        all_(all),
        weights_({.decimal_commas = layout.separator == ';'}),
        cells_(roles_.attributes.size()) {}

  void parse(const Block& block) override {
    ends_.clear();
    weights_.clear();
    labels_.clear();
    for (auto& cells : cells_) cells.clear();
    const bool plain = roles_.ends.source == 0 && roles_.ends.target == 1 &&
                       roles_.width == (roles_.weight ? 3 : 2);
    RowReader& row = reader_.emplace(block, layout_.separator);
    for (;;) {
      if (plain) row.position() = read_plain_rows(row.position(), block.end());
      if (!row.next()) break;
      read_row(row, block);
    }
    all_.nodes.ids.find_known(ends_);
    all_.label_names.find_known(labels_);
  }

  void merge(const Block& block) override {
    const std::size_t rows = ends_.size() / 2;
    const NodeId known = all_.nodes.ids.size();
    numbers_.resize(ends_.size());
    all_.nodes.ids.number(ends_, numbers_.data());
    if (!all_.nodes.file.empty() && all_.nodes.ids.size() > known) fail_unlisted(block, known);
    NodeId* const sources = all_.sources.extend(rows);
    NodeId* const targets = all_.targets.extend(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      sources[row] = numbers_[2 * row];
      targets[row] = numbers_[2 * row + 1];
    }
    all_.weights.append(weights_);
    all_.label_names.number(labels_, all_.labels.extend(labels_.size()));
    for (std::size_t i = 0; i < cells_.size(); ++i) all_.attributes[i].append(cells_[i]);
  }

 private:
  /// Most large files are two integers and perhaps a weight on each line. This reads such lines
  /// without splitting them, and stops at the first that needs `read_row`.
  const char* read_plain_rows(const char* line, const char* end) {
    const char gap = layout_.separator;
    const char other_gap = gap == blanks ? '\t' : gap;
    const bool weighted = roles_.weight.has_value();
    while (line != end) {
      u64 source = 0;
      u64 target = 0;
      const char* at = scan_natural_id(line, source);
      if (at == nullptr || (*at != gap && *at != other_gap)) break;
      at = scan_natural_id(at + 1, target);
      if (at == nullptr || (weighted && *at != gap && *at != other_gap)) break;
      at = weighted ? read_plain_weight(at + 1, end) : past_line_end(at);
      if (at == nullptr) break;
      ends_.add_integer(static_cast<i64>(source));
      ends_.add_integer(static_cast<i64>(target));
      line = at;
    }
    return line;
  }

  const char* read_plain_weight(const char* at, const char* end) {
    u64 weight = 0;
    const char* const digits_end = scan_digits(at, weight);
    if (const char* next = past_line_end(digits_end); next != nullptr && digits_end != at) {
      weights_.add_natural(weight);
      return next;
    }
    std::string_view text(at, end);
    text = text.substr(0, text.find('\n'));
    const char* const next = at + text.size() + 1;
    if (text.ends_with('\r')) text.remove_suffix(1);
    return weights_.try_add(text) ? next : nullptr;
  }

  void read_row(const RowReader& row, const Block& block) {
    if (row.width() < required_width_ || row.fields().size() > roles_.width) fail_width(row);
    if (repeats_header(row)) return;
    const std::string_view source = row[roles_.ends.source];
    const std::string_view target = row[roles_.ends.target];
    if (source.empty() || target.empty()) {
      row.fail(
          fmt::format("{} has no {}", in_quotes(row.text()), source.empty() ? "source" : "target"));
    }
    ends_.add(source);
    ends_.add(target);
    if (roles_.weight) {
      const std::string_view weight = row[roles_.weight->column];
      if (!weights_.add(weight, block, row.row_begin()) && layout_.inferred && !weight.empty()) {
        row.fail(
            fmt::format("expected a number for the weight, found {}; if the third column is no "
                        "weight, name the columns with --columns",
                        in_quotes(weight)));
      }
    }
    if (roles_.label) labels_.add(row[*roles_.label]);
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const std::string_view cell = row[roles_.attributes[i].column];
      if (layout_.inferred && !cell.empty() && !is_integer(cell)) {
        row.fail(
            fmt::format("expected an integer index after the label, found {}", in_quotes(cell)));
      }
      cells_[i].push_back(cell);
    }
  }

  /// Joined files and paged reports repeat their header. With two columns, it could be an edge.
  bool repeats_header(const RowReader& row) const {
    if (!std::ranges::equal(row.fields(), layout_.header)) return false;
    if (layout_.header.size() > 2) return true;
    row.fail(
        fmt::format("{} repeats the header: remove it, or, if it is an edge, remove the header and "
                    "give --no-header",
                    in_quotes(row.text())));
  }

  [[noreturn]] void fail_width(const RowReader& row) const {
    const bool too_few = row.width() < required_width_;
    row.fail(fmt::format("expected {} columns, found {} in {}",
                         too_few ? required_width_ : roles_.width,
                         too_few ? row.width() : row.fields().size(), in_quotes(row.text())));
  }

  [[noreturn]] void fail_unlisted(const Block& block, NodeId first_unlisted) const {
    const auto place =
        static_cast<std::size_t>(std::ranges::find(numbers_, first_unlisted) - numbers_.begin());
    RowReader row(block, layout_.separator);
    for (std::size_t rows = 0; rows <= place / 2; ++rows) row.next();
    const std::string_view id = row[place % 2 == 0 ? roles_.ends.source : roles_.ends.target];
    row.fail(fmt::format("the node {} is not in {}", in_quotes(id), all_.nodes.file));
  }

  const EdgeLayout& layout_;
  const EdgeRoles& roles_;
  std::size_t required_width_;
  Collected& all_;

  /// Kept until the merge, since it owns the fields that had quotes in them.
  std::optional<RowReader> reader_;
  /// Each row's source, then its target.
  NameBatch ends_;
  WeightBatch weights_;
  NameBatch labels_;
  std::vector<std::vector<std::string_view>> cells_;
  std::vector<NodeId> numbers_;
};

}  // namespace

EdgeTable read_edge_rows(TextInput& input, const EdgeLayout& layout, unsigned threads,
                         ListedNodes listed) {
  const EdgeRoles& roles = layout.roles;
  Collected all{std::move(listed)};
  all.attributes.resize(roles.attributes.size());
  read_blocks(input, table_records(layout.separator), threads,
              [&] { return std::make_unique<EdgeWorker>(layout, all); });

  EdgeTable table;
  table.ids = all.nodes.ids.finish();
  table.sources = all.sources.finish();
  table.targets = all.targets.finish();
  table.weight_fault = roles.weight_doubt;
  if (roles.weight) {
    all.weights.finish(table);
    table.weight_name = roles.weight->name;
  }
  table.label_names = all.label_names.finish();
  table.labels = all.labels.finish();
  for (std::size_t i = 0; i < roles.attributes.size(); ++i) {
    if (layout.inferred && all.attributes[i].all_empty()) continue;
    const std::string& name = roles.attributes[i].name;
    CellCollector& cells = all.attributes[i];
    table.attributes.push_back({name, name == "index"
                                          ? cells.finish_as_names(threads)
                                          : cells.finish(layout.separator == ';', threads)});
  }
  return table;
}

}  // namespace kleene
