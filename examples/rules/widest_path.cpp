// Rules from C++: the widest route between the first node of a graph and each other.
#include <iostream>

#include "kleene/engine.hpp"
#include "kleene/read.hpp"

int main(int count, char** words) try {
  const kleene::Graph graph = kleene::read_graph(count > 1 ? words[1] : "examples/rules/links.csv");
  const kleene::Rules widest(R"(
    state width: f64 = max
    seed width = inf
    rule dst.width <- min(src.width, edge.weight)
  )");

  kleene::Engine engine;
  const kleene::Answer answer = engine.run(graph, {.sources = {0}, .rules = widest});
  for (std::size_t row = 0; row < answer.nodes.size(); ++row) {
    std::cout << graph.id(answer.nodes[row]) << ' ' << answer.states[0].reals[row] << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
