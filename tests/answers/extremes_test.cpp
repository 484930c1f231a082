// Inputs that outgrow what the fast paths keep small: queues, narrow values, teams and memory.
#include "kleene/error.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

KLEENE_DEVICE_SUITE(Extremes);

TestGraph chain(NodeId node_count, std::int64_t weight) {
  TestGraph graph{.name = "chain of " + std::to_string(node_count) + " nodes and weight " +
                          std::to_string(weight),
                  .node_count = node_count,
                  .weights = WeightKind::integer};
  for (NodeId node = 1; node < node_count; ++node) graph.edges.push_back({node - 1, node, weight});
  return graph;
}

TEST_P(Extremes, HubsWithThousandsOfEdges) {
  const TestGraph graph = random_graph({Family::hubs, 6000, Weighting::small, 0, 1});
  for (const Analysis analysis : analyses) {
    check(graph, {.analysis = analysis, .sources = {0, 5, 5998}}, each_shape_and_topology());
  }
}

TEST_P(Extremes, FrontiersOverflowTheirQueues) {
  const TestGraph graph = random_graph({Family::hubs, 100'000, Weighting::small, 0, 2});
  std::vector<Overrides> choices = each_shape();
  for (const Shape shape : shapes) {
    for (const Topology topology :
         {Topology::warp_sparse, Topology::sparse, Topology::fused_wave}) {
      choices.push_back({shape, topology});
    }
  }
  for (const Analysis analysis : analyses) {
    Request request{.analysis = analysis, .sources = {4}, .output = Output::summary};
    request.queries.push_back({.from = Random(3).nodes(graph, 70'000)});
    check(graph, request, choices);
  }
}

TEST_P(Extremes, LargerGraphsChangeTopologyAsTheyGo) {
  for (const Family family : {Family::skewed, Family::symmetric, Family::acyclic}) {
    const TestGraph graph = random_graph({family, 20'000, Weighting::medium, 0, 3});
    for (const Analysis analysis : analyses) {
      check(graph, {.analysis = analysis, .sources = {0, 19'999, 7919}}, each_shape());
    }
  }
}

TEST_P(Extremes, LanesThatWaitForEachOtherKeepTheirOwnHops) {
  const TestGraph graph = random_graph({Family::skewed, 17'000, Weighting::none, 4, 5});
  ASSERT_GT(2 * graph.edges.size(), 1 << 18) << "too small for a GPU to line its lanes up";
  Random random(5);
  for (const unsigned kinds : {0U, unsigned{with_limit}, with_targets | with_cut | 0U}) {
    Request request{.analysis = Analysis::hops, .direction = Direction::undirected};
    for (int query = 0; query < 12; ++query) {
      request.queries.push_back(
          {.from = random.nodes(graph, 1),
           .restrictions = random_restrictions(graph, Analysis::hops, kinds, random)});
    }
    request.output = kinds == with_limit ? Output::summary : Output::rows;
    check(graph, request, {{.shape = Shape::lanes, .passes = {{"graph.transpose", true}}}});
  }
}

TEST_P(Extremes, AHubWithEverShorterWaysRoundIt) {
  TestGraph graph = chain(1500, 1);
  for (NodeId node = 2; node < graph.node_count; ++node)
    graph.edges.push_back({0, node, std::int64_t{2} * node});
  Request request{.analysis = Analysis::distances, .sources = {0, 0, 3}};
  check(graph, request, each_shape());
  // Stopping early must leave nothing behind for the next query.
  request.restrictions.to = {{900}};
  request.queries.push_back({.from = {1400}});
  check(graph, request, each_shape());
}

TEST_P(Extremes, HopsOutgrow8And16Bits) {
  for (const NodeId nodes : {300, 66'000}) {
    check(chain(nodes, 1), {.analysis = Analysis::hops, .sources = {0, nodes - 256}}, each_shape());
  }
}

TEST_P(Extremes, DistancesRoundEachValueWidth) {
  for (const int bits : {8, 16, 31, 32, 53}) {
    for (const std::int64_t offset : {-3, -2, -1, 0}) {
      TestGraph graph = chain(4, (std::int64_t{1} << (bits - 1)) + offset);
      graph.edges[1].weight = std::int64_t{1} << (bits - 1);
      graph.edges[2].weight = std::int64_t{1};
      check_outputs(graph, {.analysis = Analysis::distances, .sources = {0, 1, 3}}, each_shape());
    }
  }
}

TEST_P(Extremes, ByteWeightsSumPast16Bits) {
  check_outputs(chain(300, 255), {.analysis = Analysis::distances, .sources = {299, 0, 42, 43}},
                each_shape());
}

TEST_P(Extremes, LimitsAndTargetsPastNarrowValues) {
  const TestGraph graph = chain(300, 255);
  for (const std::int64_t limit : {std::int64_t{65'534}, std::int64_t{65'535}, std::int64_t{70'000},
                                   (std::int64_t{1} << 32) + 5}) {
    Request request{.analysis = Analysis::distances, .sources = {0, 1}};
    request.restrictions.limit = limit;
    check_outputs(graph, request, each_shape());
    request.restrictions.to = {3, 257, 299};
    check_outputs(graph, request, each_shape());
  }
}

TEST_P(Extremes, SmallBudgetsSplitBatchesAndAreKept) {
  const TestGraph graph = random_graph({Family::uniform, 4000, Weighting::small, 0, 4});
  const std::uint64_t roomy = 64 << 20;
  for (const Analysis analysis : {Analysis::hops, Analysis::distances}) {
    Request request{.analysis = analysis, .sources = Random(5).nodes(graph, 70)};
    const Answer expected = reference_answer(graph, request);
    bool refused = false;
    for (std::uint64_t budget = roomy; !refused; budget /= 4) {
      Engine small({.device = GetParam(), .memory_bytes = budget, .result_cache = false});
      for (const Output output : outputs) {
        request.output = output;
        SCOPED_TRACE(describe(request) + " in " + std::to_string(budget) + " bytes");
        try {
          const Answer answer = small.run(graph.graph(), request);
          ASSERT_TRUE(same_answer(answer, expected, output));
          ASSERT_LE(answer.report.telemetry.peak_bytes, budget);
        } catch (const MemoryError& error) {
          ASSERT_LT(budget, roomy / 8) << error.what();
          refused = true;
        }
      }
      ASSERT_GT(budget, 4096U) << "the graph alone needs more";
    }
  }
}

TEST(ManyThreads, ShareWideFrontiers) {
  for (const Family family : {Family::skewed, Family::hubs}) {
    const TestGraph graph = random_graph({family, 50'000, Weighting::small});
    for (const Analysis analysis : {Analysis::hops, Analysis::distances}) {
      Request request{.analysis = analysis, .output = Output::summary};
      request.queries = {{.from = {0}}, {.from = Random(1).nodes(graph, 30'000)}};
      const Answer expected = reference_answer(graph, request);
      for (const unsigned threads : {4, 40}) {
        Engine engine({.device = "cpu", .threads = threads, .result_cache = false});
        for (const Shape shape : shapes) {
          request.overrides.shape = shape;
          ASSERT_TRUE(same_answer(engine.run(graph.graph(), request), expected, Output::summary))
              << describe(request) << " with " << threads << " threads";
        }
      }
    }
  }
}

TEST_P(Extremes, AnyNumberOfThreads) {
  const TestGraph graph = random_graph({Family::skewed, 5000, Weighting::small, 0, 6});
  for (const unsigned threads : {1, 3, 7}) {
    Engine threaded({.device = GetParam(), .threads = threads, .result_cache = false});
    for (const Analysis analysis : analyses) {
      Request request{.analysis = analysis, .sources = {0, 2919, 17}};
      const Answer expected = reference_answer(graph, request);
      for (const Overrides& choice : each_shape()) {
        request.overrides = choice;
        ASSERT_TRUE(same_answer(threaded.run(graph.graph(), request), expected, Output::rows))
            << describe(request) << " with " << threads << " threads";
      }
    }
  }
}

}  // namespace
}  // namespace kleene::test
