#include <fmt/core.h>

#include "io/answer_form.hpp"
#include "io/row_printer.hpp"
#include "io/table.hpp"

namespace kleene {
namespace {

std::vector<std::string> columns_of(const AnswerForm& form, OutputFormat format) {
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
  std::vector<std::string> columns{"query", "node"};
  if (valued && form.states.empty()) columns.emplace_back("value");
  for (const StateInfo& state : form.states) columns.emplace_back(state.name);
  if (form.paths) columns.emplace_back("path");
  if (form.paths && format == OutputFormat::jsonl) {
    columns.emplace_back("edges");
    if (form.graph.label_count() > 0) columns.emplace_back("labels");
  }
  return columns;
}

class TableWriter final : public Writer {
 public:
  TableWriter(AnswerForm form, const WriteOptions& options)
      : form_(std::move(form)),
        table_(options, columns_of(form_, options.format)),
        printer_(form_, table_) {}

  void rows(const Rows& rows) override { printer_.add(rows); }

  void summaries(std::size_t first_query, std::span<const Summary> summaries) override {
    table_.add_rows(summaries.size(), [&](Lines& lines, std::size_t begin, std::size_t end) {
      const auto add_number = [&](auto value) { lines.add_number(value); };
      for (std::size_t row = begin; row < end; ++row) {
        form_.add_query_name(lines, first_query + row);
        lines.add_number(summaries[row].reached);
        if (form_.values == WeightKind::none) continue;
        std::visit(add_number, summaries[row].sum);
        std::visit(add_number, summaries[row].max);
      }
    });
  }

  void per_node(std::span<const std::uint64_t> queries) override {
    table_.add_rows(queries.size(), [&](Lines& lines, std::size_t begin, std::size_t end) {
      for (std::size_t node = begin; node < end; ++node) {
        if (queries[node] == 0) continue;
        lines.add_name(form_.graph.data()->ids, static_cast<NodeId>(node));
        lines.add_number(queries[node]);
      }
    });
  }

  void count(std::uint64_t rows) override { table_.write(fmt::format("{}\n", rows)); }

  void finish() override {
    printer_.flush();
    table_.commit();
  }

 private:
  AnswerForm form_;
  Table table_;
  RowPrinter printer_;
};

}  // namespace

std::unique_ptr<Writer> make_table_writer(AnswerForm form, const WriteOptions& options) {
  return std::make_unique<TableWriter>(std::move(form), options);
}

}  // namespace kleene
