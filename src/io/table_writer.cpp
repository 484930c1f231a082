#include <fmt/core.h>

#include "io/answer_form.hpp"
#include "io/escape.hpp"
#include "io/row_printer.hpp"
#include "io/table.hpp"

namespace kleene {
namespace {

std::vector<std::string_view> columns_of(const AnswerForm& form, OutputFormat format) {
  const bool valued = form.values != WeightKind::none;
  switch (form.output) {
    case Output::count:
      return {};
    case Output::per_node:
      return {"node", "queries"};
    case Output::summary:
      if (valued) return {"query", "reached", "sum", "max"};
      return {"query", "reached"};
    case Output::rows:
      break;
  }
  std::vector<std::string_view> columns{"query", "node"};
  if (valued && form.states.empty()) columns.emplace_back("value");
  for (const StateInfo& state : form.states) columns.emplace_back(state.name);
  if (form.paths) columns.emplace_back("path");
  if (form.paths && format == OutputFormat::jsonl) {
    columns.emplace_back("edges");
    if (form.graph.label_count() > 0) columns.emplace_back("labels");
  }
  return columns;
}

template <class Item, class Append>
std::string json_list(const std::vector<Item>& items, Append append) {
  std::string list = "[";
  for (const Item item : items) {
    if (list.size() > 1) list += ',';
    append(item, list);
  }
  return list += ']';
}

class TableWriter final : public Writer {
 public:
  TableWriter(AnswerForm form, const WriteOptions& options)
      : form_(std::move(form)),
        table_(options, columns_of(form_, options.format)),
        printer_(form_, table_, options.threads) {}

  void rows(const Rows& rows) override {
    if (!form_.paths) return printer_.add(rows);
    const std::string query = form_.query_name(rows.query);
    for (std::size_t row = 0; row < rows.nodes.size(); ++row) {
      table_.add_text(query);
      table_.add_text(form_.graph.id(rows.nodes[row]));
      if (form_.values == WeightKind::integer) table_.add_number(rows.integers[row]);
      if (form_.values == WeightKind::real) table_.add_number(rows.reals[row]);
      if (table_.format() == OutputFormat::jsonl) {
        add_path_as_lists(rows.paths[row]);
      } else {
        add_path_as_text(rows.paths[row]);
      }
    }
  }

  void summaries(std::size_t first_query, std::span<const Summary> summaries) override {
    for (const Summary& summary : summaries) {
      table_.add_text(form_.query_name(first_query++));
      table_.add_count(summary.reached);
      if (form_.values == WeightKind::none) continue;
      table_.add_number(summary.sum);
      table_.add_number(summary.max);
    }
  }

  void per_node(std::span<const std::uint64_t> queries) override {
    for (NodeId node = 0; node < queries.size(); ++node) {
      if (queries[node] == 0) continue;
      table_.add_text(form_.graph.id(node));
      table_.add_count(queries[node]);
    }
  }

  void count(std::uint64_t rows) override { table_.write_lines(fmt::format("{}\n", rows)); }

  void finish() override {
    printer_.flush();
    table_.commit();
  }

 private:
  void add_path_as_text(const Witness& path) {
    std::string text;
    form_.graph.append_id(path.nodes.front(), text);
    for (std::size_t step = 0; step < path.edges.size(); ++step) {
      const bool backwards = walks_backwards(form_.graph, path, step);
      text += backwards ? " <-" : " -";
      if (!path.labels.empty()) {
        text.append("[").append(form_.graph.label_name(path.labels[step])).append("]-");
      }
      text += backwards ? " " : "> ";
      form_.graph.append_id(path.nodes[step + 1], text);
    }
    table_.add_text(text);
  }

  void add_path_as_lists(const Witness& path) {
    const Graph& graph = form_.graph;
    table_.add_formatted(json_list(path.nodes, [&](NodeId node, std::string& list) {
      append_field(OutputFormat::jsonl, graph.id(node), list);
    }));
    table_.add_formatted(json_list(
        path.edges, [](EdgeIndex row, std::string& list) { list += std::to_string(row); }));
    if (graph.label_count() == 0) return;
    table_.add_formatted(json_list(path.labels, [&](LabelId label, std::string& list) {
      append_field(OutputFormat::jsonl, graph.label_name(label), list);
    }));
  }

  AnswerForm form_;
  Table table_;
  RowPrinter printer_;
};

}  // namespace

std::unique_ptr<Writer> make_table_writer(AnswerForm form, const WriteOptions& options) {
  return std::make_unique<TableWriter>(std::move(form), options);
}

}  // namespace kleene
