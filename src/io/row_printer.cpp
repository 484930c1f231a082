#include "io/row_printer.hpp"

#include <algorithm>
#include <array>

#include "core/vectors.hpp"
#include "io/escape.hpp"

namespace kleene {
namespace {

constexpr std::size_t gathered_rows = 1 << 19;

template <class Item, class Append>
void add_list(Lines& lines, const std::vector<Item>& items, std::string& text, Append append_item) {
  text = '[';
  for (const Item item : items) {
    if (text.size() > 1) text += ',';
    append_item(item);
  }
  lines.add_formatted(text += ']');
}

}  // namespace

void RowPrinter::add(const Rows& rows) {
  const std::size_t most_rows = gathered_rows / std::max<std::size_t>(states_.size(), 1);
  if (nodes_.size() + rows.nodes.size() > most_rows) flush();
  if (form_.paths || rows.nodes.size() > most_rows) {
    return print(rows, std::array{Run{rows.query, rows.nodes.size()}});
  }
  if (rows.nodes.empty()) return;
  append(nodes_, rows.nodes);
  append(integers_, rows.integers);
  append(reals_, rows.reals);
  for (std::size_t state = 0; state < states_.size(); ++state) {
    append(states_[state].integers, rows.states[state].integers);
    append(states_[state].reals, rows.states[state].reals);
    append(states_[state].marks, rows.states[state].marks);
  }
  runs_.push_back({rows.query, nodes_.size()});
}

void RowPrinter::flush() {
  std::vector<StateRows> states;
  for (const StateColumn& column : states_) {
    states.push_back({column.integers, column.reals, column.marks});
  }
  print({.nodes = nodes_, .integers = integers_, .reals = reals_, .states = states}, runs_);
  runs_.clear();
  nodes_.clear();
  integers_.clear();
  reals_.clear();
  for (StateColumn& column : states_) column = {};
}

void RowPrinter::print(const Rows& rows, std::span<const Run> runs) {
  const auto print_piece = [&](Lines& lines, std::size_t row, std::size_t end) {
    const Names& ids = form_.graph.data()->ids;
    std::string text;
    for (auto run = std::ranges::upper_bound(runs, row, {}, &Run::end); row < end; ++run) {
      const std::size_t first = row;
      const std::size_t name_begin = lines.text().size();
      form_.add_query_name(lines, run->query);
      const std::size_t name_size = lines.text().size() - name_begin;
      for (const std::size_t last = std::min(end, run->end); row < last; ++row) {
        if (row != first) lines.repeat_field(name_begin, name_size);
        lines.add_name(ids, rows.nodes[row]);
        if (!states_.empty()) {
          print_states(lines, rows.states, row);
        } else if (form_.values == WeightKind::integer) {
          lines.add_number(rows.integers[row]);
        } else if (form_.values == WeightKind::real) {
          lines.add_number(rows.reals[row]);
        }
        if (form_.paths) print_path(lines, rows.paths[row], text);
      }
    }
  };
  // A path takes as long to print as dozens of plain rows.
  if (form_.paths) return table_.add_rows(rows.nodes.size(), print_piece, 512);
  table_.add_rows(rows.nodes.size(), print_piece);
}

void RowPrinter::print_states(Lines& lines, std::span<const StateRows> states,
                              std::size_t row) const {
  const bool json = lines.format() == OutputFormat::jsonl;
  for (std::size_t state = 0; state < states.size(); ++state) {
    const StateRows& column = states[state];
    const ValueType type = form_.states[state].type;
    if (column.marks[row] == Mark::unset) {
      lines.add_formatted(json ? "null" : "");
    } else if (column.marks[row] == Mark::top) {
      lines.add_text("top");
    } else if (type == ValueType::real) {
      lines.add_number(column.reals[row]);
    } else if (type == ValueType::boolean) {
      lines.add_formatted(column.integers[row] != 0 ? "true" : "false");
    } else if (type == ValueType::bits) {
      lines.add_number(static_cast<std::uint64_t>(column.integers[row]));
    } else {
      lines.add_number(column.integers[row]);
    }
  }
}

void RowPrinter::print_path(Lines& lines, const Witness& path, std::string& text) const {
  const GraphData& graph = *form_.graph.data();
  Names::Scratch digits;
  if (lines.format() == OutputFormat::jsonl) {
    const auto add_names = [&](const Names& names, const std::vector<u32>& numbers) {
      add_list(lines, numbers, text, [&](u32 number) {
        append_field(OutputFormat::jsonl, names.view(number, digits), text);
      });
    };
    add_names(graph.ids, path.nodes);
    add_list(lines, path.edges, text, [&](EdgeIndex row) { text += std::to_string(row); });
    if (!graph.labels.empty()) add_names(graph.labels, path.labels);
    return;
  }
  text = graph.ids.view(path.nodes.front(), digits);
  for (std::size_t step = 0; step < path.edges.size(); ++step) {
    const bool backwards = walks_backwards(form_.graph, path, step);
    text += backwards ? " <-" : " -";
    if (!path.labels.empty()) {
      text.append("[").append(graph.labels.view(path.labels[step], digits)).append("]-");
    }
    text += backwards ? " " : "> ";
    text += graph.ids.view(path.nodes[step + 1], digits);
  }
  lines.add_text(text);
}

}  // namespace kleene
