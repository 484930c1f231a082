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
  NameTable& ids;
  std::string_view node_file;
  GrowingArray<NodeId> sources{};
  GrowingArray<NodeId> targets{};
  WeightCollector weights{};
  NameTable label_names{};
  GrowingArray<LabelId> labels{};
  std::vector<CellCollector> attributes{};
};

/// The end of a natural number at `at` that is spelled as it would be printed; null for any other.
[[gnu::always_inline]] inline const char* scan_natural(const char* at, u64& value) {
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
        ends_(all.ids),
        weights_({.decimal_commas = layout.separator == ';'}),
        labels_(all.label_names),
        cells_(roles_.attributes.size()) {}

  void parse(const Block& block) override {
    weights_.clear();
    for (auto& cells : cells_) cells.clear();
    RowReader& row = reader_.emplace(block, layout_.separator);
    bool naturals = roles_.ends.source == 0 && roles_.ends.target == 1 &&
                    roles_.width == (roles_.weight ? 3 : 2);
    for (;;) {
      if (naturals) {
        const char* const before = row.row_end();
        row.skip_to(read_naturals(before, block.end()));
        // Trying in vain on every line would cost more than it saves.
        naturals = row.row_end() != before;
      }
      if (!row.next()) break;
      read_row(row, block);
    }
  }

  void merge(const Block& block) override {
    const NodeId known = all_.ids.size();
    const std::span<const NodeId> ends = ends_.take_numbers();
    if (!all_.node_file.empty() && all_.ids.size() > known) {
      fail_unlisted(block, static_cast<std::size_t>(std::ranges::find(ends, known) - ends.begin()));
    }
    split_pairs(ends, all_.sources.extend(ends.size() / 2), all_.targets.extend(ends.size() / 2));
    all_.weights.append(weights_);
    all_.labels.append(labels_.take_numbers());
    for (std::size_t i = 0; i < cells_.size(); ++i) all_.attributes[i].append(cells_[i]);
  }

 private:
  /// Most large files are two natural numbers and perhaps a third on each line. This reads such
  /// lines without splitting them, in half the time, and stops at the first that needs `read_row`.
  const char* read_naturals(const char* line, const char* end) {
    const char gap = layout_.separator;
    const char other_gap = gap == blanks ? '\t' : gap;
    const auto is_gap = [=](const char* at) {
      return at != nullptr && (*at == gap || *at == other_gap);
    };
    const bool weighted = roles_.weight.has_value();
    while (line != end) {
      u64 source = 0;
      u64 target = 0;
      u64 weight = 0;
      const char* at = scan_natural(line, source);
      at = is_gap(at) ? scan_natural(at + 1, target) : nullptr;
      if (weighted) at = is_gap(at) ? scan_natural(at + 1, weight) : nullptr;
      if (at == nullptr || (at = past_line_end(at)) == nullptr) break;
      ends_.add(static_cast<i64>(source));
      ends_.add(static_cast<i64>(target));
      if (weighted) weights_.add_natural(weight);
      line = at;
    }
    return line;
  }

  [[gnu::always_inline]] void read_row(const RowReader& row, const Block& block) {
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
    const std::vector<std::string>& header = layout_.header;
    const std::size_t source = roles_.ends.source;
    if (source >= header.size() || !row[source].starts_with(header[source][0])) return false;
    if (!std::ranges::equal(row.fields(), header)) return false;
    if (header.size() > 2) return true;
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

  [[noreturn]] void fail_unlisted(const Block& block, std::size_t place) const {
    RowReader row(block, layout_.separator);
    for (std::size_t rows = 0; rows <= place / 2; ++rows) row.next();
    const std::string_view id = row[place % 2 == 0 ? roles_.ends.source : roles_.ends.target];
    row.fail(fmt::format("the node {} is not in {}", in_quotes(id), all_.node_file));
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
};

}  // namespace

EdgeTable read_edge_rows(TextInput& input, const EdgeLayout& layout, unsigned threads,
                         NameTable& ids, std::string_view node_file) {
  const EdgeRoles& roles = layout.roles;
  Collected all{ids, node_file};
  all.attributes.resize(roles.attributes.size());
  read_blocks(input, table_records(layout.separator), threads,
              [&] { return std::make_unique<EdgeWorker>(layout, all); });

  EdgeTable table;
  table.ids = ids.finish();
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
