#include "kleene/write.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/atomic_file.hpp"
#include "graph/dense_lines.hpp"
#include "graph/graph_data.hpp"
#include "io/answer_form.hpp"
#include "io/table.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

bool is_table(OutputFormat format) {
  return format != OutputFormat::npy && format != OutputFormat::dot;
}

std::unique_ptr<Writer> writer_for(AnswerForm form, const WriteOptions& options) {
  if (is_table(options.format)) return make_table_writer(std::move(form), options);
  if (form.output != Output::rows) {
    throw InputError("npy and dot hold rows only: write summaries and counts as tsv, csv or jsonl");
  }
  if (options.format == OutputFormat::npy) {
    if (form.paths) throw InputError("npy cannot hold paths: write them as tsv, csv, jsonl or dot");
    return make_npy_writer(form, options);
  }
  if (!form.paths) throw InputError("dot draws witnesses, so the request must ask for paths");
  return make_dot_writer(std::move(form), options);
}

}  // namespace

bool walks_backwards(const Graph& graph, const Witness& path, std::size_t step) {
  const GraphData& data = *graph.data();
  const NodeId node = path.nodes[step];
  const auto arcs = std::views::iota(data.edges.offsets[node], data.edges.offsets[node + 1]);
  return !std::ranges::binary_search(arcs, path.edges[step], {},
                                     [&](EdgeIndex arc) { return data.input_row(arc); });
}

std::unique_ptr<Writer> make_writer(const Graph& graph, const Request& request,
                                    const WriteOptions& options) {
  AnswerForm form{.graph = graph,
                  .output = request.output,
                  .values = values_of(graph, request),
                  .paths = request.paths,
                  .sources = request.sources,
                  .targets = shared_targets(request)};
  if (request.rules)
    form.states.assign(request.rules->states().begin(), request.rules->states().end());
  for (const Query& query : request.queries) form.names.push_back(query.name);
  return writer_for(std::move(form), options);
}

std::unique_ptr<Writer> make_writer(const Graph& graph, const DataflowRequest& request,
                                    const WriteOptions& options) {
  AnswerForm form{.graph = graph,
                  .output = request.output,
                  .paths = request.paths,
                  .targets = request.restrictions.to};
  for (const Fact& fact : request.facts) form.names.push_back(fact.name);
  return writer_for(std::move(form), options);
}

void write_components(const Graph& graph, const ComponentsRequest& request,
                      const Components& components, const WriteOptions& options) {
  if (!is_table(options.format)) throw InputError("components are written as tsv, csv or jsonl");
  if (request.count_only) return write_text(options.path, fmt::format("{}\n", components.count));
  Table table(options, {"node", "component"});
  const Names& ids = graph.data()->ids;
  table.add_rows(components.first_nodes.size(),
                 [&](Lines& lines, std::size_t begin, std::size_t end) {
                   for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
                     lines.add_name(ids, node);
                     lines.add_name(ids, components.first_nodes[node]);
                   }
                 });
  table.commit();
}

void write_text(const std::string& path, std::string_view text) {
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace kleene
