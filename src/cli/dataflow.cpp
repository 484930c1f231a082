// kleene dataflow.
#include "batch.hpp"
#include "jobs.hpp"

namespace kleene::cli {

int solve_dataflow(Session& session) {
  const Arguments& arguments = session.arguments();
  session.start_engine();
  const Graph graph = session.read_graph();
  const auto kill_path =
      arguments.kill_path.empty() ? std::nullopt : std::optional(arguments.kill_path);
  DataflowRequest request{.facts = read_gen_kill(arguments.gen_path, kill_path, graph),
                          .must = arguments.must,
                          .restrictions = resolve_restrictions(arguments, graph),
                          .direction = arguments.direction,
                          .output = arguments.output,
                          .paths = arguments.paths,
                          .overrides = arguments.overrides};

  const auto seeds = [&](std::size_t fact) { return std::span(request.facts[fact].gen); };
  const auto solve = [&](Output output, Sink& sink) {
    request.output = output;
    return dataflow(session.engine(), graph, request, sink, &session.watch().control());
  };
  const auto writer = make_writer(graph, request, arguments.write);
  return answer(session, {request.facts.size(), seeds, solve}, *writer);
}

}  // namespace kleene::cli
