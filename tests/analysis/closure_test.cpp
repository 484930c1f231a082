#include <gmock/gmock.h>

#include <numeric>

#include "analysis/figures.hpp"
#include "kleene/plan/names.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"

namespace kleene::test {
namespace {

KLEENE_DEVICE_SUITE(Closure);

Overrides collapse(bool on) { return {.passes = {{std::string(name_of(Pass::collapse)), on}}}; }

Request from_all(const Graph& graph, Output output) {
  Request request{.sources = std::vector<NodeId>(graph.node_count()), .output = output};
  std::iota(request.sources.begin(), request.sources.end(), 0U);
  return request;
}

/// A search takes rounds, and the pass takes none.
bool collapsed(const Answer& answer) { return answer.report.rounds() == 0; }

TEST_P(Closure, MatchesTheReferenceUnderSharedRestrictions) {
  for (std::uint64_t seed = 0; seed < 21; ++seed) {
    Random random(seed);
    const TestGraph graph = random_graph({families[seed % 7], 90, Weighting::none, 3, seed});
    const Request request{
        .sources = random.nodes(graph, seed % 4 == 0 ? 260 : 70),
        .restrictions = random_restrictions(graph, Analysis::reach, seed % 16, random),
        .direction = directions[seed % 3]};
    check_outputs(graph, request, {collapse(true)});
  }
}

TEST_P(Closure, MatchesTheSearchForPatternsThatRepeatOneStep) {
  std::uint64_t seed = 0;
  for (const char* pattern : {".+", "a+", "(a|b)*", "(a|^b)+", "^(!c)+", "./.*", "a{0}"}) {
    for (const Output output : outputs) {
      Random random(++seed);
      const TestGraph graph = random_graph({families[seed % 6], 300, Weighting::none, 3, seed});
      Request request = from_all(graph.graph(), output);
      // With fewer sources than nodes, rows are swept from the sources.
      request.sources.resize(300 - seed % 8 / 4);
      request.restrictions = random_restrictions(graph, Analysis::reach, seed % 16, random);
      request.restrictions.pattern = pattern;
      request.direction = directions[seed % 3];
      request.overrides = collapse(false);
      const Answer searched = engine().run(graph.graph(), request);
      request.overrides = collapse(true);
      const Answer answer = engine().run(graph.graph(), request);
      EXPECT_TRUE(collapsed(answer)) << pattern;
      EXPECT_TRUE(same_answer(answer, searched, output)) << pattern << ", " << graph.name;
    }
  }
}

TEST_P(Closure, SweepsBitRowsWhereIntervalsWouldBeMany) {
  Random random(1);
  TestGraph graph{.node_count = 1500};
  for (int edge = 0; edge < 6000; ++edge) {
    const NodeId src = random.node(graph);
    const NodeId dst = random.node(graph);
    graph.edges.push_back({std::min(src, dst), std::max(src, dst)});
  }
  for (NodeId node = 0; node < 1400; node += 100) {
    graph.edges.insert(graph.edges.end(),
                       {{node, node + 1}, {node + 1, node + 2}, {node + 2, node}});
  }
  Request request{.sources = random.nodes(graph, 700)};
  check_outputs(graph, request, {collapse(true)});
  request.restrictions.to = random.nodes(graph, 200);
  check_outputs(graph, request, {collapse(true)});
}

TEST_P(Closure, TakesLinearTimeOnLongChainsAndTinyComponents) {
  constexpr std::uint64_t size = 600'000;
  for (const std::uint64_t chains : {std::uint64_t{1}, std::uint64_t{2}, size / 3}) {
    TestGraph graph{.node_count = size};
    for (auto node = static_cast<NodeId>(chains); node < size; ++node) {
      graph.edges.push_back({node, static_cast<NodeId>(node - chains)});
    }
    const std::uint64_t length = size / chains;
    const Answer answer = engine().run(graph.graph(), from_all(graph.graph(), Output::count));
    EXPECT_TRUE(collapsed(answer));
    EXPECT_EQ(answer.count, chains * length * (length + 1) / 2);
    EXPECT_EQ(engine().run(graph.graph(), from_all(graph.graph(), Output::per_node)).per_node[0],
              length);
    Request to_first = from_all(graph.graph(), Output::rows);
    to_first.restrictions = {.to = {{0}}, .pattern = ".+"};
    EXPECT_EQ(engine().run(graph.graph(), to_first).nodes.size(), length - 1);
  }
}

TEST_P(Closure, OfRealGraphsFitsASmallBudget) {
  const auto table = test_data("expected/graphs.tsv");
  if (!table) GTEST_SKIP();
  Engine small({.device = GetParam(), .memory_bytes = 32 << 20});
  for (Figures row : read_figures(*table)) {
    if (row["tc"] == "-") continue;
    const Graph graph = read_graph(*test_data(row["file"]));
    Request request = from_all(graph, Output::count);
    request.restrictions.pattern = ".+";
    const Answer answer = small.run(graph, request);
    EXPECT_EQ(answer.count, std::stoull(row["tc"])) << row["file"];
    EXPECT_TRUE(collapsed(answer)) << row["file"];
    EXPECT_GT(answer.report.telemetry.peak_bytes, 0) << row["file"];
    EXPECT_LE(answer.report.telemetry.peak_bytes, answer.report.planned_bytes) << row["file"];
    EXPECT_LE(answer.report.planned_bytes, 32 << 20) << row["file"];
    if (graph.node_count() > 10'000) continue;
    request.overrides = collapse(false);
    EXPECT_EQ(engine().run(graph, request).count, answer.count) << row["file"];
  }
}

}  // namespace
}  // namespace kleene::test
