// Rounds that several CPU threads share. The thread sanitizer runs these too.
#include "kleene/components.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

TEST(Teams, ShareEachKindOfRound) {
  const TestGraph graph = random_graph({Family::skewed, 3000, Weighting::small, 3});
  Engine engine({.device = "cpu", .threads = 3, .result_cache = false});
  Random random(1);
  for (const Analysis analysis : analyses) {
    for (const unsigned kinds : {0U, with_labels | with_avoid | with_cut}) {
      Request request{.analysis = analysis,
                      .sources = random.nodes(graph, 3),
                      .restrictions = random_restrictions(graph, analysis, kinds, random),
                      .direction = Direction::undirected,
                      .output = Output::summary};
      const Answer expected = reference_answer(graph, request);
      for (const Overrides& forced : each_shape_and_topology()) {
        request.overrides = forced;
        EXPECT_TRUE(same_answer(engine.run(graph.graph(), request), expected, request.output))
            << describe(request);
      }
    }
  }
}

TEST(Teams, ShareTheRoundsOfRules) {
  const TestGraph graph = random_graph({Family::skewed, 3000, Weighting::small});
  Engine team({.device = "cpu", .threads = 3, .result_cache = false});
  Engine alone({.device = "cpu", .threads = 1});
  const std::string key =
      "state width: i64 = max  seed width = 99  rule dst.width <- min(src.width, edge.weight) ";
  const std::string mask = "state seen: bits = or  seed seen = 1  rule dst.seen <- src.seen << 1";
  for (const std::string& text : {key, key + mask}) {
    Request request{.sources = {0}, .direction = Direction::undirected, .rules = Rules(text)};
    const Answer expected = alone.run(graph.graph(), request);
    for (const Topology topology : {Topology::sparse, Topology::hybrid, Topology::fused_wave}) {
      request.overrides = {Shape::grid, topology};
      const Answer answer = team.run(graph.graph(), request);
      EXPECT_TRUE(answer.nodes == expected.nodes && answer.states == expected.states) << text;
    }
  }
}

std::vector<NodeId> first_nodes_by_union_find(const TestGraph& graph) {
  std::vector<NodeId> parents = graph.all_nodes();
  const auto root = [&](NodeId node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  for (const Edge& edge : graph.edges) {
    const auto [first, later] = std::minmax<NodeId>({root(edge.src), root(edge.dst)});
    parents[later] = first;
  }
  for (NodeId& parent : parents) parent = parents[parent];
  return parents;
}

TEST(Teams, JoinComponentsWithAndWithoutAGiant) {
  Engine engine({.device = "cpu", .threads = 3});
  for (const Family family : families) {
    TestGraph graph = random_graph({family, 20001});
    // Some nodes, the first among them, lose all their edges, and others most.
    std::erase_if(graph.edges, [](const Edge& edge) {
      return edge.src % 7 == 0 || edge.dst % 7 == 0 || (edge.src ^ edge.dst) % 5 == 0;
    });
    const std::vector<NodeId> expected = first_nodes_by_union_find(graph);
    // Symmetry is found out at the second call.
    for (int call = 0; call < 2; ++call)
      EXPECT_TRUE(components(engine, graph.graph()).first_nodes == expected) << graph.name;
  }
}

}  // namespace
}  // namespace kleene::test
