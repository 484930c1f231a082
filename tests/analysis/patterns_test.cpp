#include <gmock/gmock.h>

#include <numeric>

#include "analysis/figures.hpp"
#include "support/fixture.hpp"

namespace kleene::test {
namespace {

using testing::ElementsAre;

KLEENE_DEVICE_SUITE(Patterns);

TEST_P(Patterns, PlusInventsNoPairAndStarKeepsTheStart) {
  const TestGraph graph = parse_graph("0-a>1 1-a>2 2-a>1 3-a>2 3-b>4", 6);
  for (const Overrides& forced : each_shape_and_topology()) {
    const auto reached = [&](const char* pattern, std::vector<NodeId> sources) {
      return engine()
          .run(graph.graph(), {.sources = std::move(sources),
                               .restrictions = {.pattern = pattern},
                               .overrides = forced})
          .nodes;
    };
    EXPECT_THAT(reached("a+", {0, 1, 3}), ElementsAre(1, 2, 1, 2, 1, 2));
    EXPECT_THAT(reached("a*/b?", {5, 3}), ElementsAre(5, 1, 2, 3, 4));
  }
}

TEST_P(Patterns, ListNoWalks) {
  TestGraph complete{.node_count = 7};
  for (NodeId pair = 0; pair < 49; ++pair) {
    if (pair / 7 != pair % 7) complete.edges.push_back({pair / 7, pair % 7});
  }
  const Answer answer = engine().run(
      complete.graph(),
      {.analysis = Analysis::hops, .sources = {0}, .restrictions = {.pattern = ".{1,30}"}});
  EXPECT_THAT(answer.integers, ElementsAre(2, 1, 1, 1, 1, 1, 1));
}

TEST_P(Patterns, MayMatchNothing) {
  const Request request{
      .sources = {0, 1}, .restrictions = {.pattern = "!a"}, .output = Output::count};
  EXPECT_EQ(engine().run(parse_graph("0-a>1").graph(), request).count, 0);
}

TEST_P(Patterns, CountThePairsOfRdfGraphs) {
  const auto table = test_data("expected/rpq.tsv");
  if (!table) GTEST_SKIP();
  for (Figures row : read_figures(*table)) {
    const Graph graph = read_graph(*test_data(row["file"]));
    std::ranges::replace(row["regex"], ' ', '/');
    Request request{.sources = std::vector<NodeId>(graph.node_count()),
                    .restrictions = {.pattern = row["regex"]},
                    .output = Output::count};
    std::iota(request.sources.begin(), request.sources.end(), 0U);
    EXPECT_EQ(engine().run(graph, request).count, std::stoull(row["pairs"])) << row["regex"];
  }
}

}  // namespace
}  // namespace kleene::test
