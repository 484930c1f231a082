#include "kleene/dataflow.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "analysis/figures.hpp"
#include "kleene/error.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"

namespace kleene::test {
namespace {

using testing::ElementsAre;

KLEENE_DEVICE_SUITE(Dataflow);

bool lists(const std::optional<std::vector<NodeId>>& list, NodeId item) {
  return list && std::ranges::count(*list, item) > 0;
}

/// Iterates the equations as a textbook does: up from nowhere, or for `must` down from everywhere.
std::vector<bool> reference_holds(const TestGraph& graph, const DataflowRequest& request,
                                  const Fact& fact) {
  const Restrictions& rules = request.restrictions;
  std::vector<std::vector<NodeId>> before(graph.node_count);
  for (const Edge& edge : graph.edges) {
    if (rules.labels && !lists(rules.labels, edge.label)) continue;
    if (request.direction != Direction::reverse) before[edge.dst].push_back(edge.src);
    if (request.direction != Direction::forward) before[edge.src].push_back(edge.dst);
  }
  std::vector<bool> holds(graph.node_count, request.must);
  for (bool changed = true; std::exchange(changed, false);) {
    for (NodeId node = 0; node < graph.node_count; ++node) {
      const auto count =
          std::ranges::count_if(before[node], [&](NodeId other) { return holds[other]; });
      const bool flows = count > 0 && (!request.must || count == std::ssize(before[node]));
      const bool now =
          lists(fact.gen, node) || (flows && !lists(fact.kill, node) && !lists(rules.avoid, node));
      changed = changed || now != holds[node];
      holds[node] = now;
    }
  }
  return holds;
}

Answer reference_dataflow(const TestGraph& graph, const DataflowRequest& request) {
  Answer answer{.offsets = {0}, .per_node = std::vector<std::uint64_t>(graph.node_count)};
  for (const Fact& fact : request.facts) {
    const std::vector<bool> holds = reference_holds(graph, request, fact);
    for (NodeId node = 0; node < graph.node_count; ++node) {
      if (!holds[node] || (request.restrictions.to && !lists(request.restrictions.to, node)))
        continue;
      answer.nodes.push_back(node);
      ++answer.per_node[node];
    }
    answer.summaries.push_back({answer.nodes.size() - answer.offsets.back()});
    answer.offsets.push_back(answer.nodes.size());
  }
  answer.count = answer.nodes.size();
  return answer;
}

TEST_P(Dataflow, SolvesTheEquations) {
  for (std::uint64_t seed = 0; seed < 42; ++seed) {
    Random random(seed);
    const TestGraph graph = random_graph({families[seed % 7], 40, Weighting::none, 3, seed});
    DataflowRequest request{
        .must = seed % 2 == 0,
        .restrictions = random_restrictions(graph, Analysis::reach, random.below(8), random),
        .direction = directions[seed % 3]};
    for (std::uint64_t fact = 0; fact < seed; ++fact) {
      request.facts.push_back({"", random.nodes(graph, fact % 25), random.nodes(graph, fact % 4)});
    }
    const Answer expected = reference_dataflow(graph, request);
    for (const Output output : outputs) {
      request.output = output;
      ASSERT_TRUE(same_answer(dataflow(engine(), graph.graph(), request), expected, output))
          << graph.name;
    }
  }
}

/// Straight code with branches, loops, dead ends and further entries, numbered out of its order.
TestGraph control_flow(Random& random) {
  constexpr NodeId size = 401;
  TestGraph graph{.node_count = size, .labels = {"a", "b", "c"}};
  const auto add = [&](std::uint64_t from, std::uint64_t to) {
    graph.edges.push_back({.src = static_cast<NodeId>(from * 100 % size),
                           .dst = static_cast<NodeId>(to * 100 % size),
                           .label = static_cast<LabelId>(random.below(3))});
  };
  for (NodeId node = 0; node + 8 < size; ++node) {
    if (node != 300) add(node, node + 1);
    if (random.below(8) == 0) add(node, node + random.below(8));
    if (random.below(8) == 0) add(node + random.below(8), node);
  }
  return graph;
}

TEST_P(Dataflow, SolvesTheEquationsByBitVectorsOnControlFlow) {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Random random(seed);
    const TestGraph graph = control_flow(random);
    DataflowRequest request{
        .must = seed % 2 == 0,
        .restrictions = random_restrictions(graph, Analysis::reach, random.below(8), random),
        .direction = directions[seed / 2 % 2]};
    for (std::uint64_t fact = 0; fact < 20; ++fact) {
      request.facts.push_back(
          {"", random.nodes(graph, fact * 3), random.nodes(graph, fact % 4 * 9)});
    }
    ASSERT_TRUE(same_answer(dataflow(engine(), graph.graph(), request),
                            reference_dataflow(graph, request), Output::rows));
    while (request.facts.size() < 700) {
      request.facts.push_back({"", random.nodes(graph, 2), random.nodes(graph, 5)});
    }
    request.output = outputs[seed / 4];
    const Answer passed = dataflow(engine(), graph.graph(), request);
    ASSERT_THAT(passed.report.explain(), testing::HasSubstr("bit vectors"));
    request.overrides.shape = Shape::lanes;
    ASSERT_TRUE(same_answer(passed, dataflow(engine(), graph.graph(), request), request.output));
  }
}

TEST_P(Dataflow, MustHoldsRoundALoopButNotPastAJoin) {
  const TestGraph graph = parse_graph("0>1 1>2 2>3 3>2 3>4 0>4");
  DataflowRequest request{.facts = {{"x+y", {1}}}, .must = true};
  EXPECT_THAT(dataflow(engine(), graph.graph(), request).nodes, ElementsAre(1, 2, 3));
  request.must = false;
  request.paths = true;
  EXPECT_THAT(dataflow(engine(), graph.graph(), request).paths.back().nodes,
              ElementsAre(1, 2, 3, 4));
}

TEST_P(Dataflow, MustSplitsFactsWhereEntriesAreMany) {
  const TestGraph graph = parse_graph("0>1", 100'000);
  DataflowRequest request{.must = true, .overrides = {.shape = Shape::lanes}};
  for (NodeId fact = 0; fact < 100; ++fact) request.facts.push_back({"", {0, fact + 2}});
  const Answer answer = dataflow(engine(), graph.graph(), request);
  ASSERT_EQ(answer.nodes.size(), 300);
  EXPECT_EQ(answer.offsets[99], 297);
  EXPECT_EQ(answer.nodes.back(), 101);
}

TEST_P(Dataflow, MustRefusesWhatHasNoMeaning) {
  const Graph graph = parse_graph("0>1").graph();
  EXPECT_THROW(dataflow(engine(), graph, {.must = true, .paths = true}), InputError);
  EXPECT_THROW(dataflow(engine(), graph, {.must = true, .restrictions = {.pattern = "."}}),
               InputError);
  EXPECT_THROW(dataflow(engine(), graph, {.facts = {{"x", {2}}}, .must = true}), InputError);
}

TEST_P(Dataflow, CountsTheLiveVariablesOfRustFunctions) {
  const auto table = test_data("expected/liveness.tsv");
  if (!table) GTEST_SKIP();
  for (Figures row : read_figures(*table)) {
    const auto file = [&](const std::string& name) {
      const std::string path = *test_data(row["folder"] + name + ".facts");
      return std::filesystem::exists(path) ? path : path + ".gz";
    };
    const Graph graph = read_graph(file("cfg_edge"));
    const DataflowRequest request{
        .facts = read_gen_kill(file("var_used_at"), file("var_defined_at"), graph),
        .direction = Direction::reverse,
        .output = Output::count};
    EXPECT_EQ(dataflow(engine(), graph, request).count, std::stoull(row["var_live_on_entry"]));
  }
}

}  // namespace
}  // namespace kleene::test
