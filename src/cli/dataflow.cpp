// kleene dataflow.
#include <unordered_map>

#include "batch.hpp"
#include "jobs.hpp"

namespace kleene::cli {
namespace {

/// In order of appearance. A fact that is only ever killed is a query too.
std::vector<Fact> read_gen_and_kill(const Arguments& arguments, const Graph& graph) {
  std::vector<Fact> facts;
  std::unordered_map<std::string, std::size_t> places;
  const auto read = [&](const std::string& path, std::vector<NodeId> Fact::*role) {
    for (FactNodes& entry : read_facts(path, graph)) {
      const auto [place, is_new] = places.try_emplace(entry.fact, facts.size());
      if (is_new) facts.push_back({entry.fact});
      facts[place->second].*role = std::move(entry.nodes);
    }
  };
  read(arguments.gen_path, &Fact::gen);
  if (!arguments.kill_path.empty()) read(arguments.kill_path, &Fact::kill);
  return facts;
}

}  // namespace

int solve_dataflow(Session& session) {
  const Arguments& arguments = session.arguments();
  session.start_engine();
  const Graph graph = session.read_graph();
  DataflowRequest request{.facts = read_gen_and_kill(arguments, graph),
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
