// Box 0 unfolded, with an edge past each call that returns. On it, a query is plain reach.
#pragma once

#include <span>
#include <vector>

#include "analysis/cfl/reduction.hpp"
#include "kleene/graph.hpp"

namespace kleene::grammar {

struct SummaryGraph {
  Graph graph;
  /// The user's nodes at which a walk may end, in rising order. They are the first of `graph`.
  std::vector<NodeId> ends;
  /// The node to search from for each seed of the unfolding.
  std::vector<NodeId> starts;
};

/// `returns` is the solution of `reduction.system`.
SummaryGraph summary_graph(const Unfolding& cells, const Reduction& reduction,
                           std::span<const ColumnSet> returns, const Means& means);

}  // namespace kleene::grammar
