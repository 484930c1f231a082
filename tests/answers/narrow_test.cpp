// Many searches that each reach little: they must cost what they touch, and leave nothing behind.
#include <numeric>

#include "support/fixture.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

KLEENE_DEVICE_SUITE(Narrow);

constexpr NodeId island_nodes = 10;

/// Small random graphs whose nodes are shuffled together.
TestGraph islands(NodeId count, Weighting weighting, unsigned labels) {
  TestGraph graph = random_graph({Family::uniform, island_nodes, weighting, labels, 0});
  graph.name = std::to_string(count) + " islands like " + graph.name;
  graph.node_count = count * island_nodes;
  graph.edges.clear();
  for (NodeId island = 0; island < count; ++island) {
    for (Edge edge :
         random_graph({Family::uniform, island_nodes, weighting, labels, island % 16}).edges) {
      edge.src = edge.src * count + island;
      edge.dst = edge.dst * count + island;
      graph.edges.push_back(edge);
    }
  }
  return graph;
}

std::vector<NodeId> first_nodes(NodeId count) {
  std::vector<NodeId> nodes(count);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

TEST_P(Narrow, EachBlockGoesFromOneSearchToTheNext) {
  for (const Weighting weighting : {Weighting::small, Weighting::negative, Weighting::real}) {
    const TestGraph graph = islands(300, weighting, 0);
    for (const Analysis analysis : analyses) {
      if (analysis != Analysis::distances && weighting != Weighting::small) continue;
      Request request{.analysis = analysis, .sources = first_nodes(1500)};
      check_outputs(graph, request, each_shape());
      if (weighting == Weighting::real) continue;
      request.restrictions.to = Random(1).nodes(graph, 9000);
      check_outputs(graph, request, {{.shape = Shape::block}});
    }
  }
}

TEST_P(Narrow, UnderRestrictionsAndAPattern) {
  const TestGraph graph = islands(300, Weighting::small, 3);
  std::vector<Overrides> choices;
  for (const Topology topology : {Topology::sparse, Topology::hybrid, Topology::fused_wave})
    choices.push_back({Shape::block, topology});
  for (const Shape shape : {Shape::lanes, Shape::block})
    choices.push_back({.shape = shape, .passes = {{"graph.reorder", true}}});
  for (const Analysis analysis : {Analysis::hops, Analysis::distances}) {
    Request request{.analysis = analysis, .sources = first_nodes(1500)};
    request.restrictions = {.labels = {{0, 1}}, .avoid = Random(2).nodes(graph, 300)};
    const Answer expected = reference_answer(graph, request);
    // No path is longer, so this only adds states.
    request.restrictions.pattern = ".{0,9}";
    for (const Overrides& choice : choices) {
      request.overrides = choice;
      EXPECT_TRUE(same_answer(engine().run(graph.graph(), request), expected, Output::rows))
          << describe(request);
    }
  }
}

TEST_P(Narrow, RulesClearAndListTheirCells) {
  const TestGraph graph = islands(300, Weighting::small, 0);
  Request request{.analysis = Analysis::distances, .sources = first_nodes(1500)};
  const Answer expected = reference_answer(graph, request);
  request.rules = Rules(
      "state d: i64 = min  seed d = 0  rule dst.d <- src.d + edge.weight "
      "state m: bits = or  seed m = 5  rule dst.m <- src.m");
  const Answer answer = engine().run(graph.graph(), request);
  EXPECT_TRUE(answer.nodes == expected.nodes);
  EXPECT_TRUE(answer.states.at(0).integers == expected.integers);
  EXPECT_TRUE(answer.states.at(1).integers == std::vector<std::int64_t>(expected.nodes.size(), 5));
}

TEST_P(Narrow, RowsThatOutgrowTheirRoomAreFoundAgain) {
  TestGraph graph = islands(400, Weighting::small, 0);
  const NodeId hub = graph.node_count++;
  for (NodeId island = 0; island < 400; island += 2)
    graph.edges.push_back({hub, island, std::int64_t{1}});
  for (const NodeId hub_queries : {50, 1000}) {
    Request request{.analysis = Analysis::distances, .sources = first_nodes(1200)};
    request.sources.insert(request.sources.begin() + 600, hub_queries, hub);
    check(graph, request, each_shape());
    EXPECT_NE(engine().run(graph.graph(), request).report.explain().find("room for more rows"),
              std::string::npos);
  }
}

TEST_P(Narrow, BatchesGrowOnceTheSearchesAreSeenToBeShort) {
  // The hub makes every search look wide.
  TestGraph star{.name = "a star", .node_count = 300'000};
  for (NodeId leaf = 1; leaf < star.node_count; ++leaf) star.edges.push_back({0, leaf});
  const Answer answer = engine().run(
      star.graph(), {.analysis = Analysis::hops, .sources = first_nodes(star.node_count)});
  ASSERT_EQ(answer.nodes.size(), 2 * star.node_count - 1);
  for (NodeId node = 0; node < star.node_count; ++node) {
    ASSERT_EQ(answer.nodes[node], node);
    ASSERT_EQ(answer.integers[node], node == 0 ? 0 : 1);
    ASSERT_EQ(answer.nodes[star.node_count - 1 + node], node == 0 ? star.node_count - 1 : node);
  }
  EXPECT_LT(answer.report.batches, 40) << answer.report.explain();
}

}  // namespace
}  // namespace kleene::test
