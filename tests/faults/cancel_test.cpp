// Each job here would take from seconds to hours in a single kernel.
#include <chrono>
#include <numeric>
#include <thread>

#include "faults/workloads.hpp"
#include "kleene/error.hpp"

namespace kleene::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Graph ring(NodeId size) {
  std::vector<NodeId> sources(size);
  std::iota(sources.begin(), sources.end(), 0U);
  std::vector<NodeId> targets = sources;
  std::ranges::rotate(targets, targets.begin() + 1);
  std::vector<std::int64_t> weights(size, 2);
  weights[0] = 1;
  return Graph::from_edges({size, sources, targets, std::span<const std::int64_t>(weights)});
}

std::vector<NodeId> first_nodes(NodeId count) {
  std::vector<NodeId> nodes(count);
  std::iota(nodes.begin(), nodes.end(), 0U);
  return nodes;
}

void expect_stops_within_a_second(const std::function<void(Control&)>& run) {
  Control control;
  Clock::time_point cancelled_at;
  std::thread canceller([&] {
    std::this_thread::sleep_for(150ms);
    cancelled_at = Clock::now();
    control.cancelled = true;
  });
  EXPECT_THROW(run(control), Interrupted);
  const Clock::time_point stopped_at = Clock::now();
  canceller.join();
  EXPECT_LT(std::chrono::duration<double>(stopped_at - cancelled_at).count(), 1.0);
}

KLEENE_DEVICE_SUITE(Cancelling);

TEST_P(Cancelling, StopsEachShapeAndLeavesTheEngineSound) {
  const Graph graph = ring(2'000'000);
  Engine fresh({.device = GetParam(), .memory_bytes = 512 << 20, .result_cache = false});
  for (const Analysis analysis : {Analysis::hops, Analysis::distances}) {
    for (const Shape shape : shapes) {
      const Request request{.analysis = analysis,
                            .sources = first_nodes(100'000),
                            .output = Output::count,
                            .overrides = {.shape = shape}};
      SCOPED_TRACE(describe(request));
      fresh.prepare(graph, request);
      expect_stops_within_a_second([&](Control& control) { fresh.run(graph, request, &control); });
      const Request small{.analysis = analysis,
                          .sources = {0, 5},
                          .output = Output::count,
                          .overrides = request.overrides};
      EXPECT_EQ(fresh.run(ring(100), small).count, 200);
    }
  }
}

TEST_P(Cancelling, StopsRulesThatNeverConverge) {
  const Graph graph = ring(3);
  const Request request{.sources = {0},
                        .rules = Rules("state n: i64 = max\nstate m: i64 = max\n"
                                       "seed n = 0\nseed m = 0\n"
                                       "rule dst.n <- src.m + 1\nrule dst.m <- src.n + 1"),
                        .max_rounds = 4'000'000'000};
  engine().prepare(graph, request);
  expect_stops_within_a_second([&](Control& control) { engine().run(graph, request, &control); });
}

TEST_P(Cancelling, StopsAGrammar) {
  // With cycles of coprime lengths, each new pair of ends takes a round of its own.
  const auto two_cycles = [](NodeId size) {
    TestGraph graph{.node_count = 2 * size, .labels = {"a", "b"}};
    for (NodeId node = 0; node < size; ++node) graph.edges.push_back({node, (node + 1) % size});
    for (NodeId node = size - 1; node < 2 * size; ++node) {
      graph.edges.push_back(
          {.src = node, .dst = node + 1 < 2 * size ? node + 1 : size - 1, .label = 1});
    }
    return graph.graph();
  };
  const Grammar nested = Grammar::parse("S -> a S b | a b");
  const Request request{.sources = {0}, .output = Output::count};
  const Graph graph = two_cycles(20'000);
  EXPECT_EQ(cfl(engine(), two_cycles(4), nested, request).count, 5);
  expect_stops_within_a_second(
      [&](Control& control) { cfl(engine(), graph, nested, request, &control); });
  EXPECT_EQ(cfl(engine(), two_cycles(4), nested, request).count, 5);
}

TEST_P(Cancelling, StopsAThreadThatWaitsForItsTurn) {
  const Graph graph = ring(2'000'000);
  const Request request{.analysis = Analysis::hops,
                        .sources = first_nodes(100'000),
                        .output = Output::count,
                        .overrides = {.shape = Shape::lanes}};
  Engine shared({.device = GetParam(), .memory_bytes = 512 << 20});
  shared.prepare(graph, request);
  Control first;
  std::jthread holder([&] { EXPECT_THROW(shared.run(graph, request, &first), Interrupted); });
  std::this_thread::sleep_for(50ms);
  expect_stops_within_a_second([&](Control& control) { shared.run(graph, request, &control); });
  first.cancelled = true;
}

}  // namespace
}  // namespace kleene::test
