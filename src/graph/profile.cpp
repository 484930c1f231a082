#include "graph/profile.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/once.hpp"
#include "graph/columns.hpp"
#include "graph/graph_data.hpp"

namespace kleene {
namespace {

constexpr u64 probe_arcs = 1U << 13;

struct Probe {
  double depth;
  double reached;
};

/// Searches from `source` for a bounded number of arcs, and extrapolates if that was not enough.
Probe probe(const Adjacency& edges, NodeId source, double live_count, std::vector<bool>& seen) {
  u64 arcs_left = probe_arcs;
  std::vector<NodeId> queue{source};
  std::vector<double> within{1};
  seen[source] = true;
  for (u64 next = 0; next < queue.size() && arcs_left > 0;) {
    for (const u64 level_end = queue.size(); next < level_end && arcs_left > 0; ++next) {
      const u64 end = edges.offsets[queue[next] + 1];
      for (u64 arc = edges.offsets[queue[next]]; arc < end && arcs_left > 0; ++arc, --arcs_left) {
        if (seen[edges.neighbours[arc]]) continue;
        seen[edges.neighbours[arc]] = true;
        queue.push_back(edges.neighbours[arc]);
      }
    }
    within.push_back(static_cast<double>(queue.size()));
  }
  for (const NodeId node : queue) seen[node] = false;

  const u64 levels = within.size() - 1;
  if (arcs_left > 0) return {static_cast<double>(levels), within.back()};
  // A ball grows as a power of its radius: 1 on a chain, 2 on a road map, far more among hubs.
  const u64 half = std::max<u64>(levels / 2, 1);
  const double power = levels < 3
                           ? 8
                           : std::log(within.back() / within[half]) /
                                 std::log(static_cast<double>(levels) / static_cast<double>(half));
  const double reached = std::max(live_count, within.back());
  const double radius =
      static_cast<double>(levels) * std::pow(reached / within.back(), 1 / std::max(power, 1.0));
  return {radius + 2, reached};
}

void estimate_searches(const Adjacency& edges, NodeId live_count, GraphProfile& profile) {
  constexpr u64 probes = 8;
  std::vector<bool> seen(profile.node_count);
  double reached = 0;
  // Where one search can cover the graph, it is enough that those so far covered most of it.
  const double enough = profile.edge_count <= probe_arcs ? profile.node_count / 2.0 : HUGE_VAL;
  u64 made = 0;
  while (made < probes && reached <= enough * static_cast<double>(std::max<u64>(made, 1))) {
    const u64 arc = (2 * made++ + 1) * profile.edge_count / (2 * probes);
    const auto tail = std::ranges::upper_bound(edges.offsets, arc) - edges.offsets.begin() - 1;
    const Probe found = probe(edges, static_cast<NodeId>(tail), live_count, seen);
    // The searches that reach most take most of a batch's time.
    profile.depth += found.depth * found.reached;
    reached += found.reached;
  }
  profile.depth /= reached;
  profile.reach_share = reached / static_cast<double>(made) / profile.node_count;
}

GraphProfile measure(const GraphData& graph) {
  const Adjacency& edges = graph.edges;
  GraphProfile profile{.node_count = graph.node_count, .edge_count = graph.edge_count()};
  if (profile.edge_count == 0) return profile;

  NodeId live_count = 0;
  double squares = 0;
  for (NodeId node = 0; node < graph.node_count; ++node) {
    const u64 degree = edges.offsets[node + 1] - edges.offsets[node];
    live_count += degree != 0 ? 1 : 0;
    squares += static_cast<double>(static_cast<i64>(degree)) *
               static_cast<double>(static_cast<i64>(degree));
  }
  const auto edge_count = static_cast<double>(profile.edge_count);
  profile.skew = squares / edge_count / (edge_count / graph.node_count);
  estimate_searches(edges, live_count, profile);

  visit_weights(edges.weights, [&](const auto& weights) {
    double sum = 0;
    double count = 0;
    for (u64 arc = 0; arc < weights.size(); arc += (weights.size() / 1024) | 1) {
      const auto weight = static_cast<double>(weights[arc]);
      if (!std::isfinite(weight)) continue;
      sum += weight;
      ++count;
    }
    if (count > 0) profile.mean_weight = sum / count;
  });
  return profile;
}

struct CachedProfile {
  Once once;
  GraphProfile profile;
};

}  // namespace

GraphProfile profile_of(const GraphData& graph) {
  auto& cached = graph.derived.get<CachedProfile>();
  cached.once.run([&] { cached.profile = measure(graph); });
  return cached.profile;
}

}  // namespace kleene
