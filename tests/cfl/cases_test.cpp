// Cases with known answers: what indices mean, depth, size, memory and cancelling.
#include <fmt/core.h>

#include <algorithm>

#include <numeric>

#include "kleene/cfl.hpp"
#include "kleene/error.hpp"
#include "support/files.hpp"
#include "support/fixture.hpp"

namespace kleene::test {
namespace {

using testing::ElementsAre;

const Grammar& matched() {
  static const Grammar grammar = Grammar::parse("S -> eps | S e | S call_i S ret_i");
  return grammar;
}

/// Edges with the labels e, call_i and ret_i, and their indices in a column.
class Program {
 public:
  enum Label : LabelId { e, call, ret };

  void add(NodeId src, Label label, NodeId dst, std::int64_t index = 0) {
    sources_.push_back(src);
    targets_.push_back(dst);
    labels_.push_back(label);
    indices_.push_back(index);
    node_count_ = std::max({node_count_, src + 1, dst + 1});
  }

  Graph graph() const {
    const std::vector<std::string> names{"e", "call_i", "ret_i"};
    const Column column{"index", indices_};
    return Graph::from_edges(
        {node_count_, sources_, targets_, {}, labels_, names, {}, {&column, 1}});
  }

 private:
  NodeId node_count_ = 0;
  std::vector<NodeId> sources_;
  std::vector<NodeId> targets_;
  std::vector<LabelId> labels_;
  std::vector<std::int64_t> indices_;
};

Request count_all(const Graph& graph) {
  Request request{.sources = std::vector<NodeId>(graph.node_count()), .output = Output::count};
  std::iota(request.sources.begin(), request.sources.end(), 0);
  return request;
}

/// Nodes 0 and 1 call through `depth` shared functions, which return to nodes 2 and 3.
Graph shared_callees(NodeId depth) {
  Program program;
  for (const NodeId caller : {0U, 1U}) {
    program.add(caller, Program::call, 4, caller);
    program.add(5, Program::ret, caller + 2, caller);
  }
  for (NodeId entry = 4; entry < 2 * depth + 2; entry += 2) {
    program.add(entry, Program::call, entry + 2, entry % 3);
    program.add(entry + 3, Program::ret, entry + 1, entry % 3);
  }
  program.add(2 * depth + 2, Program::e, 2 * depth + 3);
  return program.graph();
}

/// A line of `length` nodes in which each calls a function that returns all along the line.
Graph dense_calls(NodeId length) {
  Program program;
  for (NodeId node = 0; node + 1 < length; ++node) {
    program.add(node, Program::e, node + 1);
    program.add(node, Program::call, node + 1);
    program.add(node, Program::ret, node + 1);
  }
  return program.graph();
}

KLEENE_DEVICE_SUITE(Grammars);

TEST_P(Grammars, ASharedCalleeGivesNoFalseFlow) {
  for (const NodeId depth : {1U, 50U, 20'000U}) {
    const Answer answer =
        cfl(engine(), shared_callees(depth), matched(), {.sources = {0, 1}, .paths = true});
    EXPECT_THAT(answer.offsets, ElementsAre(0, 2, 4));
    ASSERT_THAT(answer.nodes, ElementsAre(0, 2, 1, 3));
    EXPECT_EQ(answer.paths[1].edges.size(), 2 * depth + 1);
  }
}

TEST_P(Grammars, EachQueryMayAvoidItsOwnNodes) {
  const TestGraph graph = parse_graph("0-call_1>1 1-e>2 2-e>4 1-e>3 3-e>4 4-ret_1>5");
  const auto avoiding = [](std::vector<NodeId> nodes) { return Query{"", {0}, {.avoid = nodes}}; };
  Request request{.sources = {0},
                  .queries = {avoiding({0, 2}), avoiding({2, 3}), {"", {0}}},
                  .restrictions = {.avoid = {{3}}},
                  .paths = true};
  const Answer answer = cfl(engine(), graph.graph(), matched(), request);
  EXPECT_THAT(answer.offsets, ElementsAre(0, 2, 4, 5, 7));
  ASSERT_THAT(answer.nodes, ElementsAre(0, 5, 0, 5, 0, 0, 5));
  EXPECT_THAT(answer.paths[1].nodes, ElementsAre(0, 1, 2, 4, 5));
  EXPECT_THAT(answer.paths[3].nodes, ElementsAre(0, 1, 3, 4, 5));

  request.paths = false;
  request.output = Output::per_node;
  EXPECT_THAT(cfl(engine(), graph.graph(), matched(), request).per_node,
              ElementsAre(4, 0, 0, 0, 0, 3));
  request.output = Output::count;
  EXPECT_EQ(cfl(engine(), graph.graph(), matched(), request).count, 7U);
  request.output = Output::summary;
  EXPECT_THAT(cfl(engine(), graph.graph(), matched(), request).summaries,
              ElementsAre(Summary{2}, Summary{2}, Summary{1}, Summary{2}));
}

TEST_P(Grammars, NoEdgesNoLabelsNoSources) {
  const Graph empty = Graph::from_edges({});
  EXPECT_EQ(cfl(engine(), empty, matched(), count_all(empty)).count, 0U);
  const Graph unlabelled = parse_graph("0>1", 3).graph();
  EXPECT_THAT(cfl(engine(), unlabelled, matched(), {.sources = {0, 2}}).nodes, ElementsAre(0, 2));
  EXPECT_THAT(cfl(engine(), unlabelled, Grammar::parse("S -> S"), {.sources = {0, 2}}).offsets,
              ElementsAre(0, 0, 0));
  EXPECT_THAT(cfl(engine(), unlabelled, matched(), {.queries = {{}}}).offsets, ElementsAre(0, 0));
}

/// A bit for each pair would take 125 GB, and one for each pair of calls 5 GB.
TEST_P(Grammars, AMillionNodesWithASparseAnswerNeedNoMatrix) {
  constexpr NodeId calls = 200'000;
  Program program;
  for (NodeId call = 0; call < calls; ++call) {
    program.add(5 * call, Program::call, 5 * call + 1, call % 7);
    program.add(5 * call + 1, Program::e, 5 * call + 2);
    program.add(5 * call + 2, Program::ret, 5 * call + 3, call % 7);
    program.add(5 * call + 2, Program::ret, 5 * call + 4, call % 7 + 1);
  }
  const Graph graph = program.graph();
  Engine small({.device = GetParam(), .memory_bytes = 512 << 20});
  EXPECT_EQ(cfl(small, graph, matched(), count_all(graph)).count, 7 * calls);

  // One source takes the memory of what it reaches.
  Engine tiny({.device = GetParam(), .memory_bytes = 8 << 20});
  EXPECT_THAT(cfl(tiny, graph, matched(), {.sources = {5000}}).nodes, ElementsAre(5000, 5003));
}

TEST_P(Grammars, AJobIsSolvedWithinItsBudgetOrRefusedWithItsNeed) {
  constexpr std::uint64_t length = 6000;
  const Graph graph = dense_calls(length);
  int refusals = 0;
  for (std::uint64_t budget = 1 << 18;; budget *= 2, ++refusals) {
    try {
      Engine limited({.device = GetParam(), .memory_bytes = budget});
      const Answer answer = cfl(limited, graph, matched(), count_all(graph));
      EXPECT_EQ(answer.count, length * (length + 1) / 2);
      EXPECT_LE(answer.report.telemetry.peak_bytes, budget);
      EXPECT_GT(answer.report.telemetry.peak_bytes, budget / 4);
      break;
    } catch (const MemoryError& error) {
      ASSERT_THAT(error.what(), testing::ContainsRegex("needs? at least [0-9.]+ [KM]iB"));
    }
  }
  EXPECT_GT(refusals, 2);
}

TEST_P(Grammars, ARunCanBeCancelled) {
  const Graph graph = dense_calls(100);
  Control control;
  control.cancelled = true;
  EXPECT_THROW(cfl(engine(), graph, matched(), count_all(graph), &control), Interrupted);
  EXPECT_EQ(cfl(engine(), graph, matched(), count_all(graph)).count, 5050U);
}

TEST_P(Grammars, AWitnessPastTheLimitIsRefused) {
  const auto doubling = [](int times) {
    std::string text;
    for (int at = 0; at < times; ++at) text += fmt::format("A{0} -> A{1} A{1}\n", at, at + 1);
    return Grammar::parse(text + fmt::format("A{} -> a", times));
  };
  const Graph loop = parse_graph("0-a>0").graph();
  const Request request{.sources = {0}, .paths = true};
  EXPECT_EQ(cfl(engine(), loop, doubling(16), request).paths.at(0).edges.size(), 1U << 16);
  EXPECT_EQ(cfl(engine(), loop, doubling(200), count_all(loop)).count, 1U);
  EXPECT_THAT(error_of([&] { cfl(engine(), loop, doubling(200), request); }),
              HasSubstr("has more than 1000000 edges"));
}

TEST_P(Grammars, WhatAGrammarCannotDoIsRefused) {
  const auto refusal = [](const Request& request) {
    return error_of([&] { cfl(engine(), shared_callees(1), matched(), request); });
  };
  EXPECT_THAT(refusal({.analysis = Analysis::hops, .sources = {0}}), HasSubstr("reach only"));
  EXPECT_THAT(refusal({.sources = {0}, .restrictions = {.pattern = "e"}}), HasSubstr("pattern"));
  EXPECT_THAT(refusal({.queries = {{"", {0}, {.limit = 2.0}}}}), HasSubstr("limit"));
  EXPECT_THAT(refusal({.sources = {99}}), HasSubstr("99"));
}

}  // namespace
}  // namespace kleene::test
