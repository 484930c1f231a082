// Small inputs of the kinds that graph tools get wrong, with answers worked out by hand.
#include <fmt/format.h>

#include "support/fixture.hpp"

namespace kleene::test {
namespace {

/// Values by node, with "-" for a node that is not reported, and " | " between queries.
std::string spell(const Answer& answer, NodeId node_count) {
  std::vector<std::string> queries;
  for (std::size_t query = 0; query + 1 < answer.offsets.size(); ++query) {
    std::vector<std::string> cells(node_count, "-");
    for (std::size_t row = answer.offsets[query]; row < answer.offsets[query + 1]; ++row) {
      cells[answer.nodes[row]] = answer.reals.empty() ? fmt::to_string(answer.integers.at(row))
                                                      : fmt::to_string(answer.reals[row]);
    }
    queries.push_back(fmt::format("{}", fmt::join(cells, ",")));
  }
  return fmt::format("{}", fmt::join(queries, " | "));
}

class Cases : public DeviceTest {
 protected:
  static void expect(const TestGraph& graph, Request request, std::string_view values) {
    for (const Overrides& choice : each_shape()) {
      request.overrides = choice;
      EXPECT_EQ(spell(engine().run(graph.graph(), request), graph.node_count), values)
          << describe(request) << " on " << graph.name;
    }
  }
  static void expect(std::string_view edges, const Request& request, std::string_view values) {
    expect(parse_graph(edges), request, values);
  }
};
KLEENE_ON_EACH_DEVICE(Cases);

Request hops(std::vector<NodeId> sources, Restrictions restrictions = {},
             Direction direction = Direction::forward) {
  return {Analysis::hops, std::move(sources), {}, std::move(restrictions), direction};
}

Request distances(std::vector<NodeId> sources, Restrictions restrictions = {}) {
  return {Analysis::distances, std::move(sources), {}, std::move(restrictions)};
}

TEST_P(Cases, SourcesAreNotMerged) { expect("0>1 1>2 2>3", hops({0, 2}), "0,1,2,3 | -,-,0,1"); }

TEST_P(Cases, ARepeatedSourceIsAnsweredTwice) {
  expect("0>1:4 1>2:1", distances({1, 1, 0}), "-,0,1 | -,0,1 | 0,4,5");
}

TEST_P(Cases, AnIsolatedSourceReachesItself) {
  expect(parse_graph("0>1", 4), hops({3}), "-,-,-,0");
  expect(parse_graph("", 3), hops({1}), "-,0,-");
}

TEST_P(Cases, AFrontierOfSinksEnds) { expect("2>0 0>1 0>3", hops({2}), "1,2,0,2"); }

TEST_P(Cases, ZeroAndTinyWeightsAreEdges) {
  expect("0>1:0 1>2:1e-12 0>2:3", distances({0}), "0,0,1e-12");
}

TEST_P(Cases, AnInfiniteWeightIsAnEdgeOnlyForHops) {
  expect("0>1:inf 0>2:0.5", distances({0}), "0,-,0.5");
  expect("0>1:inf 0>2:0.5", hops({0}), "0,1,1");
}

TEST_P(Cases, TheLightestParallelEdgeCounts) {
  expect("0>1:8 0>1:3 0>1:6 1>2:1 0>2:5", distances({0}), "0,3,4");
}

TEST_P(Cases, LoopsChangeNothing) { expect("0>0:7 0>1:2 1>1:1 1>2:2", distances({0}), "0,2,4"); }

TEST_P(Cases, UnreachedNodesTakeNoPartInSums) {
  expect("0>1:6 2>3:-4 2>4:4", distances({0}), "0,6,-,-,-");
}

TEST_P(Cases, NegativeWeights) {
  const auto* const edges = "0>1:2 0>2:6 2>1:-5 1>3:1";
  expect(edges, distances({0}), "0,1,6,2");
  expect(edges, distances({0}, {.limit = std::int64_t{2}}), "0,1,-,2");
  expect(edges, distances({0}, {.to = {{1}}}), "-,1,-,-");
}

TEST_P(Cases, ThousandsOfEdgesRaceForOneNode) {
  TestGraph graph{.name = "race", .node_count = 2002, .weights = WeightKind::integer};
  for (NodeId node = 1; node <= 2000; ++node) {
    graph.edges.push_back({0, node});
    graph.edges.push_back({node, 2001, std::int64_t{2001} - node});
  }
  expect(graph, distances({0}, {.to = {{2001}}}),
         fmt::format("{}2", fmt::join(std::vector<std::string>(2001, "-,"), "")));
}

TEST_P(Cases, LimitsAreInclusive) {
  const auto* const edges = "0>1 0>2 1>3 2>4 2>5 5>6";
  expect(edges, hops({0}, {.limit = std::int64_t{0}}), "0,-,-,-,-,-,-");
  expect(edges, hops({0}, {.limit = std::int64_t{1}}), "0,1,1,-,-,-,-");
  expect(edges, hops({0}, {.limit = std::int64_t{2}}), "0,1,1,2,2,2,-");
}

TEST_P(Cases, AnAvoidedSourceStillStarts) {
  expect("0>1 1>2 2>3 1>0", hops({0, 1}, {.avoid = {{0, 3}}}), "0,1,2,- | -,0,1,-");
}

TEST_P(Cases, ACutNamesStoredEdgesInEveryDirection) {
  const Restrictions cut{.cut = std::vector{Cut{0, 1}}};
  expect("0>1 0>1 1>2", hops({0}, cut), "0,-,-");
  expect("0>1 1>2", hops({2}, cut, Direction::reverse), "-,1,0");
  expect("0>1 1>2", hops({0, 2}, cut, Direction::undirected), "0,-,- | -,1,0");
  expect("0>1 1>0", hops({0}, cut, Direction::undirected), "0,1");
  expect("0-a>1 0-b>1", hops({0}, {.cut = std::vector{Cut{0, 1, 0}}}), "0,1");
}

TEST_P(Cases, EmptyListsOfLabelsAndTargetsAllowNothing) {
  expect("0-a>1", hops({0}, {.labels = std::vector<LabelId>{}}), "0,-");
  expect("0-a>1", hops({0}, {.to = std::vector<NodeId>{}}), "-,-");
}

TEST_P(Cases, AReplayFollowsBuffersThatMoved) {
  TestGraph ring{.name = "ring", .node_count = 1000};
  for (NodeId node = 0; node < 1000; ++node) ring.edges.push_back({node, (node + 1) % 1000});
  const std::vector<Overrides> thrice(3, {.passes = {{"cuda.graph_capture_replay", true}}});
  check(ring, distances({7}), thrice);
  check(ring, distances(ring.all_nodes()), {thrice[0]});
  check(ring, distances({7}), thrice);
  check(ring, distances({8}), thrice);
}

}  // namespace
}  // namespace kleene::test
