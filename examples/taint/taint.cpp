// Finds untrusted input that reaches a sink without passing a sanitizer of the right kind.
#include <fmt/core.h>

#include <kleene/engine.hpp>
#include <kleene/error.hpp>
#include <kleene/read.hpp>

int main(int argc, char** argv) try {
  const kleene::Graph graph = kleene::read_graph(argc > 1 ? argv[1] : "flows.csv");
  // Each rule is a query: sources are its seeds, sinks its targets, and sanitizers are avoided.
  const kleene::Request request{
      .queries = kleene::read_queries(argc > 2 ? argv[2] : "rules.jsonl", graph), .paths = true};
  const kleene::Answer answer = kleene::Engine().run(graph, request);

  for (std::size_t rule = 0; rule < request.queries.size(); ++rule) {
    for (std::size_t row = answer.offsets[rule]; row < answer.offsets[rule + 1]; ++row) {
      std::string flow;
      for (const kleene::NodeId node : answer.paths[row].nodes) {
        flow += (flow.empty() ? "" : " -> ") + graph.id(node);
      }
      fmt::print("{}: {}\n", request.queries[rule].name, flow);
    }
  }
} catch (const kleene::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
