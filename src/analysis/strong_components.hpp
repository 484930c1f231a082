#pragma once

#include <vector>

#include "graph/adjacency.hpp"
#include "kleene/control.hpp"

namespace kleene {

struct StrongComponents {
  NodeId count = 0;
  /// Each node's component. They are numbered as a depth-first search from node 0 onwards finishes
  /// them, so no arc leads to a higher number.
  std::vector<NodeId> of_node;
};

StrongComponents strong_components(const Adjacency& arcs, const Control* control);

}  // namespace kleene
