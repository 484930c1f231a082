// Two values pass through one function. Plain reach mixes them up, and a grammar does not.
#include <fmt/core.h>

#include <kleene/cfl.hpp>
#include <kleene/error.hpp>
#include <kleene/read.hpp>

namespace {

void print_flows(const char* title, const kleene::Graph& graph, const kleene::Answer& answer) {
  for (const kleene::Witness& witness : answer.paths) {
    std::string flow;
    for (const kleene::NodeId node : witness.nodes) {
      flow += (flow.empty() ? "" : " -> ") + graph.id(node);
    }
    fmt::print("{}: {}\n", title, flow);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const kleene::Graph graph = kleene::read_graph(argc > 1 ? argv[1] : "flows.csv");
  const auto grammar = kleene::Grammar::read(argc > 2 ? argv[2] : "../../grammars/taint.cfg");
  const kleene::Request request{
      .sources = {graph.node("request")},
      .restrictions = {.to = {{graph.node("sql.query"), graph.node("html.body")}}},
      .paths = true};

  kleene::Engine engine;
  print_flows("any walk", graph, engine.run(graph, request));
  print_flows("calls matched", graph, kleene::cfl(engine, graph, grammar, request));
} catch (const kleene::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
