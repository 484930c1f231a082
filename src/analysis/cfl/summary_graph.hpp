// Box 0 unfolded, with an edge past each call that returns. On it, a query is plain reach.
#pragma once

#include <span>
#include <vector>

#include "analysis/cfl/reduction.hpp"
#include "kleene/graph.hpp"

namespace kleene::grammar {

struct SummaryGraph {
  /// Its first nodes are the user's, and are reached where a walk may end.
  Graph graph;
  /// The node to search from for each seed of the unfolding.
  std::vector<NodeId> starts;
};

/// `returns` is the solution of `reduction.system`.
SummaryGraph summary_graph(NodeId node_count, const Unfolding& cells, const Reduction& reduction,
                           std::span<const ColumnSet> returns, const Means& means);

}  // namespace kleene::grammar
