// kleene reach, hops, distances, run and cfl.
#include <fmt/core.h>

#include "batch.hpp"
#include "jobs.hpp"
#include "kleene/cfl.hpp"
#include "kleene/error.hpp"

namespace kleene::cli {
namespace {

Request make_request(const Arguments& arguments, const Graph& graph) {
  Request request{.analysis = arguments.analysis,
                  .restrictions = resolve_restrictions(arguments, graph),
                  .direction = arguments.direction,
                  .output = arguments.output,
                  .paths = arguments.paths,
                  .overrides = arguments.overrides,
                  .params = arguments.params,
                  .max_rounds = arguments.max_rounds};
  std::vector<NodeId> sources = resolve_nodes(arguments.from, graph);
  if (!arguments.queries_path.empty()) {
    request.queries = read_queries(arguments.queries_path, graph);
    for (Query& query : request.queries) {
      if (!query.from.empty()) continue;
      if (arguments.from.empty()) {
        throw InputError(
            fmt::format("{}: query '{}' has no sources: give it \"from\", or use --from",
                        arguments.queries_path, query.name));
      }
      query.from = sources;
    }
  } else if (arguments.merge) {
    request.queries.push_back({"merged", std::move(sources)});
  } else {
    request.sources = std::move(sources);
  }
  return request;
}

int answer_request(Session& session, const Graph& graph, Request& request,
                   const std::function<Report(Sink&, Control*)>& run) {
  const auto seeds = [&](std::size_t query) -> std::span<const NodeId> {
    if (request.sources.empty()) return request.queries[query].from;
    return {&request.sources[query], 1};
  };
  const auto solve = [&](Output output, Sink& sink) {
    request.output = output;
    return run(sink, &session.watch().control());
  };
  const auto writer = make_writer(graph, request, session.arguments().write);
  return answer(session, {request.query_count(), seeds, solve}, *writer);
}

}  // namespace

int search(Session& session) {
  const Arguments& arguments = session.arguments();
  if (arguments.from.empty() && arguments.queries_path.empty() && !arguments.emit) {
    throw InputError("no sources: give --from, --from-file, --from-all or --queries");
  }
  // Bad syntax should not have to wait for the graph.
  std::optional<Rules> rules;
  if (!arguments.rules_path.empty()) rules = Rules::read(arguments.rules_path);
  if (!arguments.emit) session.start_engine();
  const Graph graph = session.read_graph();
  Request request = make_request(arguments, graph);
  if (rules && !arguments.nodes_path.empty())
    rules = rules->with_nodes(read_node_columns(arguments.nodes_path, graph));
  request.rules = rules;
  if (arguments.emit) {
    write_text(arguments.write.path, emit_kernel(graph, request, *arguments.emit));
    return exit_complete;
  }
  return answer_request(session, graph, request, [&](Sink& sink, Control* control) {
    return session.engine().run(graph, request, sink, control);
  });
}

int follow_grammar(Session& session) {
  Arguments arguments = session.arguments();
  if (arguments.from.empty() && arguments.queries_path.empty()) {
    arguments.from.push_back({NodeArgument::Kind::all});
  }
  const Grammar grammar = Grammar::read(arguments.grammar_path);
  session.start_engine();
  const Graph graph = session.read_graph();
  for (const std::string& warning : grammar.warnings(graph)) warn(warning);
  Request request = make_request(arguments, graph);
  return answer_request(session, graph, request, [&](Sink& sink, Control* control) {
    return cfl(session.engine(), graph, grammar, request, sink, control);
  });
}

}  // namespace kleene::cli
