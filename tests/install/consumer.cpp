#include <kleene/engine.hpp>
#include <kleene/read.hpp>
#include <kleene/write.hpp>

int main(int /*count*/, char** words) {
  const kleene::Graph graph = kleene::read_graph(words[1]);
  const kleene::Request request{.analysis = kleene::Analysis::hops, .sources = {graph.node("app")}};
  const auto writer = kleene::make_writer(graph, request);
  kleene::Engine().run(graph, request, *writer);
  writer->finish();
}
