#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <tuple>
#include <vector>

#include "graph/columns.hpp"
#include "graph/graph_data.hpp"
#include "graph/layout_cache.hpp"
#include "graph/profile.hpp"
#include "kleene/graph.hpp"
#include "portable/filter.hpp"

namespace kleene {
namespace {

struct Edges {
  NodeId node_count = 0;
  std::vector<NodeId> sources{};
  std::vector<NodeId> targets{};
  std::vector<std::int64_t> weights{};
  std::vector<LabelId> labels{};

  void add(NodeId source, NodeId target, std::int64_t weight = 1) {
    sources.push_back(source);
    targets.push_back(target);
    weights.push_back(weight);
  }

  Graph graph() const {
    const std::vector<std::string> names(labels.empty() ? std::vector<std::string>{}
                                                        : std::vector<std::string>{"a", "b"});
    return Graph::from_edges({node_count, sources, targets, std::span(weights), labels, names});
  }
};

/// Skewed towards low ids, with loops, parallels and isolated nodes.
Edges random_edges(NodeId node_count, unsigned edge_count, bool mirrored, bool labelled) {
  std::mt19937 random(node_count + edge_count);
  Edges edges{node_count};
  for (unsigned edge = 0; edge < edge_count; ++edge) {
    const NodeId source = random() % (1 + random() % (node_count - 2));
    const NodeId target = random() % 4 == 0 ? 1 : random() % (node_count - 2);
    edges.add(source, target, static_cast<std::int64_t>(random() % 1000));
    if (mirrored) edges.add(target, source, edges.weights.back());
    if (labelled) edges.labels.resize(edges.sources.size(), random() % 2);
  }
  return edges;
}

using Arc = std::tuple<NodeId, NodeId, std::int64_t, u32>;

std::vector<Arc> sorted_set(std::vector<Arc> arcs) {
  std::ranges::sort(arcs);
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
  return arcs;
}

std::vector<Arc> expected_arcs(const Edges& edges, const LayoutKey& key) {
  std::vector<Arc> arcs;
  for (u64 edge = 0; edge < edges.sources.size(); ++edge) {
    const std::int64_t weight = key.weights ? edges.weights[edge] : 0;
    const auto code = [&](bool backward) {
      return key.codes ? arc_code(edges.labels.empty() ? 0 : edges.labels[edge], backward) : 0;
    };
    if (key.direction != Direction::reverse)
      arcs.emplace_back(edges.sources[edge], edges.targets[edge], weight, code(false));
    if (key.direction != Direction::forward)
      arcs.emplace_back(edges.targets[edge], edges.sources[edge], weight, code(true));
  }
  return sorted_set(arcs);
}

std::vector<Arc> arcs_of(const Layout& layout, bool pull) {
  const Adjacency& side = pull ? layout.pull : layout.push;
  const auto user = [&](NodeId node) {
    return layout.to_user.empty() ? node : layout.to_user[node];
  };
  std::vector<Arc> arcs;
  for (NodeId node = 0; node < layout.linked_count; ++node) {
    for (u64 arc = side.offsets[node]; arc < side.offsets[node + 1]; ++arc) {
      std::int64_t weight = 0;
      visit_weights(side.weights,
                    [&](const auto& column) { weight = static_cast<std::int64_t>(column[arc]); });
      const NodeId other = side.neighbours[arc];
      arcs.emplace_back(user(pull ? other : node), user(pull ? node : other), weight,
                        side.codes.empty() ? 0 : side.codes[arc]);
    }
  }
  return sorted_set(arcs);
}

TEST(Layout, EveryKeyListsTheArcsOfItsDirection) {
  for (const unsigned kind : {0U, 1U, 2U, 3U}) {
    const Edges edges = random_edges(300, 500, (kind & 1) != 0, (kind & 2) != 0);
    const Graph graph = edges.graph();
    std::vector<std::shared_ptr<const Layout>> held;
    for (unsigned number = 0; number < 36; ++number) {
      const LayoutKey key{static_cast<Direction>(number % 3),
                          static_cast<NodeOrder>(number / 3 % 3), true, number / 9 % 2 != 0,
                          number / 18 != 0};
      SCOPED_TRACE(testing::Message() << "graph " << kind << ", key " << number);
      const LayoutSize bound = layout_size(*graph.data(), key);
      const auto layout = held.emplace_back(layout_of(*graph.data(), key, 2));
      const auto expected = expected_arcs(edges, key);
      EXPECT_EQ(arcs_of(*layout, false), expected);
      EXPECT_EQ(arcs_of(*layout, true), expected);
      EXPECT_LE(layout->push.neighbours.size(), bound.arc_count);
      EXPECT_TRUE(is_prepared(*graph.data(), key));
    }
  }
}

TEST(Layout, DegreeOrderIsSortedAndTheSameForAnyThreadCount) {
  const Edges edges = random_edges(3000, 80000, false, false);
  const LayoutKey key{
      .direction = Direction::undirected, .order = NodeOrder::degree, .weights = true};
  const auto serial = layout_of(*edges.graph().data(), key, 1);
  const auto parallel = layout_of(*edges.graph().data(), key, 3);
  const Adjacency& side = parallel->push;
  EXPECT_TRUE(std::ranges::equal(serial->push.neighbours, side.neighbours));
  EXPECT_TRUE(std::ranges::equal(std::get<Array<const u32>>(serial->push.weights),
                                 std::get<Array<const u32>>(side.weights)));
  EXPECT_EQ(parallel->linked_count, 2998);
  const auto degree = [&](NodeId node) { return side.offsets[node + 1] - side.offsets[node]; };
  for (NodeId node = 0; node < parallel->linked_count; ++node) {
    ASSERT_GE(degree(node), degree(node + 1));
    ASSERT_TRUE(std::ranges::is_sorted(side.neighbours.subspan(side.offsets[node], degree(node))));
  }
}

TEST(Layout, SharesArraysAndReleasesThem) {
  const Graph graph = random_edges(100, 400, true, false).graph();
  const GraphData& data = *graph.data();
  EXPECT_EQ(layout_of(data, {}, 1)->push.neighbours.data(), data.edges.neighbours.data());
  const LayoutKey key{.order = NodeOrder::degree, .pull = true};
  auto plain = layout_of(data, key, 1);
  auto weighted = layout_of(data, {Direction::undirected, NodeOrder::degree, false, true}, 1);
  EXPECT_EQ(plain->pull.neighbours.data(), plain->push.neighbours.data());
  EXPECT_EQ(weighted->push.neighbours.data(), plain->push.neighbours.data());
  const std::weak_ptr<const void> memory = plain->push.neighbours.owner();
  plain.reset();
  EXPECT_TRUE(is_prepared(data, key));
  weighted.reset();
  EXPECT_FALSE(is_prepared(data, key));
  EXPECT_TRUE(memory.expired());
}

TEST(Layout, OneOddEdgeBreaksSymmetry) {
  Edges edges = random_edges(1000, 5000, true, false);
  edges.add(5, 7, 1);
  EXPECT_FALSE(is_symmetric(*edges.graph().data(), false, 1));
  edges.add(7, 5, 2);
  EXPECT_TRUE(is_symmetric(*edges.graph().data(), false, 1));
  EXPECT_FALSE(is_symmetric(*edges.graph().data(), true, 1));
}

TEST(Layout, AnEmptyGraphHasEveryOrder) {
  for (const NodeOrder order : {NodeOrder::user, NodeOrder::degree, NodeOrder::locality}) {
    const auto layout =
        layout_of(*Edges{}.graph().data(), {Direction::undirected, order, true, true, true}, 1);
    EXPECT_EQ(layout->pull.offsets.size(), 1);
  }
}

TEST(Profile, TellsDeepGraphsFromShallowOnes) {
  Edges chain{50000};
  for (NodeId node = 1; node < chain.node_count; ++node) chain.add(node - 1, node, 6);
  const GraphProfile deep = profile_of(*chain.graph().data());
  EXPECT_GT(deep.depth, 10000);
  EXPECT_NEAR(deep.skew, 1, 0.01);
  EXPECT_EQ(deep.mean_weight, 6);
  const GraphProfile shallow = profile_of(*random_edges(5000, 30000, true, false).graph().data());
  EXPECT_LT(shallow.depth, 10);
  EXPECT_GT(shallow.skew, 10);
  EXPECT_GT(shallow.reach_share, 0.9);
}

}  // namespace
}  // namespace kleene
