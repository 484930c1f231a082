#include "kleene/components.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include <set>

#include "analysis/figures.hpp"
#include "graph/graph_data.hpp"
#include "graph/strong_components.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

using testing::ElementsAre;

constexpr ComponentsRequest strong{Connectivity::strong};

KLEENE_DEVICE_SUITE(Connected);

/// By definition: a component is what its first node reaches, and is reached from.
std::vector<NodeId> reference_components(const TestGraph& graph, Connectivity connectivity) {
  const bool weak = connectivity == Connectivity::weak;
  std::vector<NodeId> first_nodes = graph.all_nodes();
  for (NodeId first = 0; first < graph.node_count; ++first) {
    if (first_nodes[first] != first) continue;
    const auto reached = [&](Direction direction) {
      return reference_values(graph, {.from = {first}}, Analysis::reach,
                              weak ? Direction::undirected : direction);
    };
    const auto after = reached(Direction::forward);
    const auto before = reached(Direction::reverse);
    for (NodeId node = first; node < graph.node_count; ++node) {
      if (after[node] && before[node]) first_nodes[node] = first;
    }
  }
  return first_nodes;
}

TEST_P(Connected, ComponentsOfDirectedInput) {
  const TestGraph graph = parse_graph("0>0 1>0 1>2 2>3 3>2 4>3 4>4", 6);
  EXPECT_THAT(components(engine(), graph.graph()).first_nodes, ElementsAre(0, 0, 0, 0, 0, 5));
  EXPECT_THAT(components(engine(), graph.graph(), strong).first_nodes,
              ElementsAre(0, 1, 2, 2, 4, 5));
}

TEST_P(Connected, ComponentsWithoutEdgesOrNodes) {
  for (const NodeId size : {0, 3}) {
    const TestGraph graph{.node_count = size};
    EXPECT_EQ(components(engine(), graph.graph()).first_nodes, graph.all_nodes());
    EXPECT_EQ(components(engine(), graph.graph(), strong).count, size);
  }
}

TEST_P(Connected, ComponentsMatchTheirDefinition) {
  for (std::uint64_t seed = 0; seed < 28; ++seed) {
    TestGraph graph = random_graph({families[seed % 7], 150, Weighting::none, 0, seed});
    // Dropping the edges between some pairs of nodes breaks the graph up and keeps any symmetry.
    std::erase_if(graph.edges,
                  [&](const Edge& edge) { return (edge.src ^ edge.dst) % 4 < seed / 7; });
    for (const Connectivity connectivity : {Connectivity::weak, Connectivity::strong}) {
      const std::vector<NodeId> expected = reference_components(graph, connectivity);
      const auto count = std::ranges::count_if(graph.all_nodes(),
                                               [&](NodeId node) { return expected[node] == node; });
      EXPECT_EQ(components(engine(), graph.graph(), {connectivity}).first_nodes, expected)
          << graph.name;
      EXPECT_EQ(components(engine(), graph.graph(), {connectivity, true}).count, count)
          << graph.name;
      EXPECT_EQ(components(engine(), graph.graph(), {connectivity}).first_nodes, expected)
          << graph.name;
    }
  }
}

TEST_P(Connected, ComponentsOfTwoLargeStarsAndARing) {
  constexpr NodeId size = 60000;
  TestGraph graph{.node_count = size};
  std::vector<NodeId> expected(size);
  for (NodeId node = 0; node < size; ++node) {
    expected[node] = node % 3;
    const NodeId other = node % 3 == 0 ? (node + 3) % size : size - 3 + node % 3;
    graph.edges.insert(graph.edges.end(), {{node, other}, {other, node}});
  }
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_TRUE(components(engine(), graph.graph()).first_nodes == expected);
  }
}

TEST(StrongCore, ChangesNoComponentAndLeavesThemInOrder) {
  int cores = 0;
  for (std::uint64_t seed = 0; seed < 56; ++seed) {
    TestGraph graph = random_graph({families[seed % 7], 300, Weighting::none, 0, seed});
    Random random(seed);
    std::erase_if(graph.edges, [&](const Edge&) { return random.below(10) < seed / 7; });
    const Graph stored = graph.graph();
    const auto core = find_strong_core(stored.data()->edges, 2, nullptr);
    cores += core ? 1 : 0;
    const auto [count, of_node] = strong_components(stored.data()->edges, nullptr, core);
    const std::vector<NodeId> firsts = reference_components(graph, Connectivity::strong);
    ASSERT_EQ(count, std::set(firsts.begin(), firsts.end()).size()) << graph.name;
    ASSERT_EQ(count, std::set(of_node.begin(), of_node.end()).size()) << graph.name;
    for (const NodeId node : graph.all_nodes()) ASSERT_EQ(of_node[node], of_node[firsts[node]]);
    for (const Edge& edge : graph.edges) ASSERT_GE(of_node[edge.src], of_node[edge.dst]);
  }
  EXPECT_GT(cores, 15);
}

TEST_P(Connected, AGiantStrongComponentKeepsItsLongLoopsAndNotItsTails) {
  constexpr NodeId core = 100'000;
  constexpr NodeId length = 1000;
  TestGraph graph{.node_count = core + 3 * length};
  for (NodeId node = 0; node < core; ++node) {
    for (NodeId arc = 0; arc < 6; ++arc) graph.edges.push_back({node, (6 * node + arc) % core});
  }
  // Three chains, which lead out of the core, into it, and both.
  std::vector<NodeId> expected(graph.node_count);
  for (NodeId chain = 0; chain < 3; ++chain) {
    const NodeId first = core + chain * length;
    for (NodeId node = first; node < first + length; ++node) {
      if (node != first) graph.edges.push_back({node - 1, node});
      if (chain != 2) expected[node] = node;
    }
    if (chain != 1) graph.edges.push_back({7, first});
    if (chain != 0) graph.edges.push_back({first + length - 1, 9});
  }
  EXPECT_TRUE(components(engine(), graph.graph(), strong).first_nodes == expected);
}

TEST_P(Connected, StrongComponentsOfADeepRingNeedNoRecursion) {
  TestGraph ring{.node_count = 1'000'000};
  for (NodeId node = 0; node < ring.node_count; ++node)
    ring.edges.push_back({node, (node + 1) % ring.node_count});
  EXPECT_EQ(components(engine(), ring.graph(), strong).count, 1);
}

TEST_P(Connected, ComponentsOfRealGraphs) {
  const auto table = test_data("expected/graphs.tsv");
  if (!table) GTEST_SKIP();
  for (Figures row : read_figures(*table)) {
    if (row["file"].ends_with(".xz") || row["file"].ends_with(".cedge.gz")) continue;
    const Graph graph = read_graph(*test_data(row["file"]));
    for (const std::string column : {"wcc", "scc"}) {
      if (row[column] == "-") continue;
      const Components found =
          components(engine(), graph, column == "scc" ? strong : ComponentsRequest{});
      std::vector<NodeId> sizes(graph.node_count());
      for (const NodeId first : found.first_nodes) ++sizes[first];
      EXPECT_EQ(found.count, std::stoul(row[column])) << row["file"];
      EXPECT_EQ(std::ranges::max(sizes), std::stoul(row["max_" + column])) << row["file"];
    }
  }
}

}  // namespace
}  // namespace kleene::test
