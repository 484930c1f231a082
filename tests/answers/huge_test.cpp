// A graph with more edges than 32 bits can number. It takes 18 GB, so it runs only if asked for.
#include <cstdlib>

#include "core/array.hpp"
#include "core/parallel.hpp"
#include "kleene/components.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"

namespace kleene::test {
namespace {

KLEENE_DEVICE_SUITE(Huge);

constexpr NodeId node_count = 1 << 22;
constexpr std::size_t degree = 1056;

/// Node `v` leads to `v ^ step` for each step, so the hops from `s` to `v` are those from 0 to
/// `s ^ v`. No step has the top bit, which leaves two components.
Graph cayley_graph(const std::vector<NodeId>& steps) {
  struct Arrays {
    std::vector<std::uint64_t> offsets = std::vector<std::uint64_t>(node_count + 1);
    Array<NodeId> targets = Array<NodeId>::uninitialised(node_count * degree);
  };
  const auto arrays = std::make_shared<Arrays>();
  parallel_for(node_count, 4096, thread_count(0), [&](std::uint64_t first, std::uint64_t end) {
    const NodeId* const step = steps.data();
    for (std::uint64_t node = first; node < end; ++node) {
      NodeId* const row = arrays->targets.data() + node * degree;
      for (std::size_t arc = 0; arc < degree; ++arc) row[arc] = node ^ step[arc];
      arrays->offsets[node + 1] = (node + 1) * degree;
    }
  });
  return Graph::from_csr({.offsets = std::span<const std::uint64_t>(arrays->offsets),
                          .targets = arrays->targets,
                          .owner = arrays});
}

std::vector<std::int64_t> hops_from_zero(const std::vector<NodeId>& steps) {
  std::vector<std::int64_t> hops(node_count / 2, -1);
  std::vector<NodeId> queue{0};
  hops[0] = 0;
  for (std::size_t next = 0; queue.size() < hops.size(); ++next) {
    for (const NodeId step : steps) {
      const NodeId head = queue.at(next) ^ step;
      if (hops[head] >= 0) continue;
      hops[head] = hops[queue[next]] + 1;
      queue.push_back(head);
    }
  }
  return hops;
}

TEST_P(Huge, MoreThan2To32Edges) {
  if (std::getenv("KLEENE_TEST_HUGE") == nullptr) GTEST_SKIP() << "KLEENE_TEST_HUGE is not set";
  Random random(1);
  std::vector<NodeId> steps(degree);
  for (NodeId& step : steps) step = static_cast<NodeId>(random.below(node_count / 2));
  const Graph graph = cayley_graph(steps);
  ASSERT_GT(graph.edge_count(), std::uint64_t{1} << 32);
  const std::vector<std::int64_t> hops = hops_from_zero(steps);

  // The last node's row lies past 2^32.
  const std::vector<NodeId> sources{node_count - 1, 7};
  for (const Overrides& forced : {Overrides{.shape = Shape::grid},
                                  Overrides{.shape = Shape::grid, .topology = Topology::fused_wave},
                                  Overrides{.shape = Shape::lanes}}) {
    const Request request{.analysis = Analysis::hops, .sources = sources, .overrides = forced};
    const Answer answer = engine().run(graph, request);
    ASSERT_EQ(answer.offsets, (std::vector<std::uint64_t>{0, hops.size(), 2 * hops.size()}));
    std::size_t wrong = 0;
    for (std::size_t row = 0; row < answer.nodes.size(); ++row) {
      wrong += answer.integers[row] != hops.at(answer.nodes[row] ^ sources[row / hops.size()]);
    }
    EXPECT_EQ(wrong, 0) << describe(request);
  }
  EXPECT_EQ(components(engine(), graph, {.count_only = true}).count, 2);
}

}  // namespace
}  // namespace kleene::test
