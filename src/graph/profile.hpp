// The few figures about a graph's form that the planners steer by.
#pragma once

#include "kleene/types.hpp"

namespace kleene {

struct GraphData;

/// Deterministic, from samples and capped searches along the stored direction.
struct GraphProfile {
  NodeId node_count = 0;
  EdgeIndex edge_count = 0;
  /// The mean degree at the tail of an edge over the mean degree of a node: about 1 for lattices
  /// and uniform graphs, tens to thousands where hubs hold most edges.
  double skew = 1;
  /// An estimate of the rounds that a search takes: 5 to 10 for social graphs, hundreds for roads.
  double depth = 0;
  /// An estimate of the share of the nodes that a search reaches, from 0 to 1.
  double reach_share = 0;
  /// Of a sample of the finite weights. Their range is `GraphData::weight_range`.
  double mean_weight = 1;
};

/// Cached with the graph.
GraphProfile profile_of(const GraphData& graph);

}  // namespace kleene
