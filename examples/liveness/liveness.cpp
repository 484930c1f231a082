// Prints the variables that are live on entry to each statement of a function.
#include <fmt/core.h>

#include <kleene/dataflow.hpp>
#include <kleene/error.hpp>
#include <kleene/read.hpp>

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : ".";
  const kleene::Graph graph = kleene::read_graph(folder + "/cfg.csv");
  // A use makes a variable live, and that flows backwards until a definition.
  const kleene::DataflowRequest request{
      .facts = kleene::read_gen_kill(folder + "/uses.csv", folder + "/defs.csv", graph),
      .direction = kleene::Direction::reverse};
  kleene::Engine engine;
  const kleene::Answer answer = kleene::dataflow(engine, graph, request);

  std::vector<std::string> live(graph.node_count());
  for (std::size_t fact = 0; fact < request.facts.size(); ++fact) {
    for (std::size_t row = answer.offsets[fact]; row < answer.offsets[fact + 1]; ++row) {
      live[answer.nodes[row]] += " " + request.facts[fact].name;
    }
  }
  for (kleene::NodeId node = 0; node < graph.node_count(); ++node) {
    fmt::print("{:15} live:{}\n", graph.id(node), live[node]);
  }
} catch (const kleene::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
