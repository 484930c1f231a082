#include "graph/node_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "core/parallel.hpp"

namespace kleene {
namespace {

constexpr u64 nodes_per_task = 1U << 15;

Array<const NodeId> invert(std::span<const NodeId> order, unsigned threads) {
  auto places = Array<NodeId>::uninitialised(order.size());
  parallel_for(order.size(), nodes_per_task, threads, [&](u64 begin, u64 end) {
    for (u64 at = begin; at < end; ++at) places[order[at]] = static_cast<NodeId>(at);
  });
  return places;
}

/// Reorders groups of nodes into balls, each grown breadth first inside its group.
class BallGrower {
 public:
  BallGrower(std::span<const EdgeIndex> offsets, std::span<const NodeId> neighbours)
      : offsets_(offsets), neighbours_(neighbours), open_(offsets.size() - 1) {}

  /// Balls end at the multiples of `size`; one that runs out of nodes goes on from the next seed.
  /// Seeds are taken from the group's end, its rim, which leaves the fewest scraps.
  void split(std::span<NodeId> group, u64 size) {
    seeds_.assign(group.rbegin(), group.rend());
    for (const NodeId node : group) open_[node] = 1;
    u64 placed = 0;
    const auto place = [&](NodeId node) {
      open_[node] = 0;
      group[placed++] = node;
    };
    for (const NodeId seed : seeds_) {
      if (open_[seed] == 0) continue;
      const u64 full = (placed / size + 1) * size;
      u64 next = placed;
      for (place(seed); next < placed && placed < full; ++next) {
        const u64 end = offsets_[group[next] + 1];
        for (u64 arc = offsets_[group[next]]; arc < end && placed < full; ++arc) {
          if (open_[neighbours_[arc]] != 0) place(neighbours_[arc]);
        }
      }
    }
  }

 private:
  std::span<const EdgeIndex> offsets_;
  std::span<const NodeId> neighbours_;
  std::vector<u8> open_;
  std::vector<NodeId> seeds_;
};

/// Halves one cluster again and again, on a copy of its arcs that fits the cache.
void bisect(const Adjacency& both, std::span<const NodeId> places, u64 first,
            std::span<NodeId> cluster) {
  constexpr u64 smallest = 8;
  std::vector<EdgeIndex> offsets{0};
  std::vector<NodeId> neighbours;
  for (const NodeId node : cluster) {
    for (u64 arc = both.offsets[node]; arc < both.offsets[node + 1]; ++arc) {
      const u64 inside = places[both.neighbours[arc]] - first;
      if (inside < cluster.size()) neighbours.push_back(static_cast<NodeId>(inside));
    }
    offsets.push_back(neighbours.size());
  }
  BallGrower grower(offsets, neighbours);
  std::vector<NodeId> order(cluster.size());
  std::iota(order.begin(), order.end(), 0U);
  for (u64 size = std::bit_ceil(cluster.size()); size > smallest; size /= 2) {
    for (u64 at = 0; at < order.size(); at += size) {
      grower.split(std::span(order).subspan(at, std::min(size, order.size() - at)), size / 2);
    }
  }
  for (NodeId& node : order) node = cluster[node];
  std::ranges::copy(order, cluster.begin());
}

}  // namespace

Numbering degree_order(const Adjacency& out, const Adjacency& in, unsigned threads) {
  const u64 node_count = out.offsets.size() - 1;
  const auto degree = [&](u64 node) {
    return out.offsets[node + 1] - out.offsets[node] + in.offsets[node + 1] - in.offsets[node];
  };
  // A counting sort; the few hubs past its range share the first class and are sorted after.
  const u64 hub = std::min<u64>(node_count, 1U << 16) + 1;
  const auto rank = [&](u64 node) { return hub - std::min(degree(node), hub); };
  std::vector<NodeId> next(hub + 1);
  for (u64 node = 0; node < node_count; ++node) ++next[rank(node)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  const NodeId linked_count = next[hub];
  auto order = Array<NodeId>::uninitialised(node_count);
  for (NodeId node = 0; node < node_count; ++node) order[next[rank(node)]++] = node;
  std::stable_sort(order.data(), order.data() + next[0],
                   [&](NodeId a, NodeId b) { return degree(a) > degree(b); });
  return {order, invert(order, threads), linked_count};
}

Numbering locality_order(const Adjacency& both, unsigned threads) {
  constexpr u64 cluster_size = 4096;
  auto order = Array<NodeId>::uninitialised(both.offsets.size() - 1);
  std::iota(order.rbegin(), order.rend(), 0U);
  BallGrower(both.offsets, both.neighbours).split(order, cluster_size);
  const auto places = invert(order, threads);
  parallel_for(order.size(), cluster_size, threads, [&](u64 begin, u64 end) {
    bisect(both, places, begin, order.subspan(begin, end - begin));
  });
  return {order, invert(order, threads), static_cast<NodeId>(order.size())};
}

}  // namespace kleene
