#include "engine/negative_cycles.hpp"

#include <gmock/gmock.h>

#include "core/quoted.hpp"
#include "kleene/error.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

/// The message, or nothing if no query reaches a negative cycle.
std::string refusal(const TestGraph& graph, const Request& request) try {
  refuse_negative_cycles(Queries(graph.graph(), request), 1, nullptr);
  return "";
} catch (const ConvergenceError& error) {
  return error.what();
}

std::optional<std::size_t> first_to_diverge(const TestGraph& graph, const Request& request) {
  for (std::size_t query = 0; query < request.query_count(); ++query) {
    try {
      reference_values(graph, resolved_query(request, query), request.analysis, request.direction);
    } catch (const ConvergenceError&) {
      return query;
    }
  }
  return std::nullopt;
}

TEST(NegativeCycles, TheFirstQueryToReachOneIsNamed) {
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    TestGraph graph{.node_count = 12, .weights = WeightKind::integer, .labels = {"a", "b", "c"}};
    for (int edge = 0; edge < 20; ++edge) {
      graph.edges.push_back({random.node(graph), random.node(graph),
                             static_cast<std::int64_t>(random.below(12)) - 4,
                             static_cast<LabelId>(random.below(3))});
    }
    Request request{.analysis = Analysis::distances,
                    .direction = static_cast<Direction>(random.below(3))};
    for (int query = 0; query < 6; ++query) {
      const auto kinds = static_cast<unsigned>(seed % 2 * random.below(with_all + 1));
      request.queries.push_back({"", random.nodes(graph, 1),
                                 random_restrictions(graph, request.analysis, kinds, random)});
    }
    if (const auto query = first_to_diverge(graph, request)) {
      ASSERT_THAT(refusal(graph, request),
                  testing::StartsWith("query " + in_quotes(std::to_string(*query))));
      ++refused;
    } else {
      ASSERT_EQ(refusal(graph, request), "");
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(100), testing::Lt(500)));
}

TEST(NegativeCycles, APatternCanKeepAWalkFromGoingRound) {
  TestGraph graph = parse_graph("0-a>1 1-b>0");
  graph.weights = WeightKind::integer;
  graph.edges[1].weight = std::int64_t{-2};
  Request request{.analysis = Analysis::distances, .sources = {0}};
  request.restrictions.pattern = "(a/b){1,3}";
  EXPECT_EQ(refusal(graph, request), "");
  request.restrictions.pattern = "(a/b)+";
  EXPECT_NE(refusal(graph, request), "");
}

TEST(NegativeCycles, RoundingMakesNoCycleNegative) {
  for (const double start : {0.3, 1e3 / 7, 1e9 / 3, 12345.678}) {
    TestGraph graph = parse_graph("0>1:0.5 1>2:0.1 2>1:-0.1 3>3:-1.0");
    graph.edges[0].weight = start;
    EXPECT_EQ(refusal(graph, {.analysis = Analysis::distances, .sources = {0}}), "");
  }
}

}  // namespace
}  // namespace kleene::test
