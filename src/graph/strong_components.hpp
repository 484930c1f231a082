#pragma once

#include <vector>

#include "graph/strong_core.hpp"

namespace kleene {

struct StrongComponents {
  NodeId count = 0;
  /// Each node's component. No arc leads to a higher number.
  std::vector<NodeId> of_node;
};

/// By one thread. Without a `core`, components are numbered as a depth-first search from node 0
/// onwards finishes them.
StrongComponents strong_components(const Adjacency& arcs, const Control* control,
                                   const std::optional<StrongCore>& core = {});

/// Far quicker where one component is large and shallow. The numbers may differ between two runs.
StrongComponents strong_components_in_parallel(const Adjacency& arcs, unsigned threads,
                                               const Control* control);

}  // namespace kleene
