// Lists every package that a faulty one reaches, with one chain of dependencies for each.
#include <fmt/core.h>

#include <kleene/engine.hpp>
#include <kleene/error.hpp>
#include <kleene/read.hpp>

int main(int argc, char** argv) try {
  const kleene::Graph graph = kleene::read_graph(argc > 1 ? argv[1] : "packages.csv");
  // A test dependency harms the package that declares it, but is not passed on.
  const kleene::Request request{.sources = {graph.node(argc > 2 ? argv[2] : "inflate")},
                                .restrictions = {.pattern = "depends+ | depends*/tests_with"},
                                .direction = kleene::Direction::reverse,
                                .paths = true};

  for (const kleene::Witness& chain : kleene::Engine().run(graph, request).paths) {
    for (std::size_t at = chain.labels.size(); at > 0; --at) {
      fmt::print("{} -{}-> ", graph.id(chain.nodes[at]), graph.label_name(chain.labels[at - 1]));
    }
    fmt::print("{}\n", graph.id(chain.nodes.front()));
  }
} catch (const kleene::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
