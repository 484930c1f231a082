#pragma once

#include <span>
#include <vector>

#include "graph/grouping.hpp"
#include "kleene/control.hpp"

namespace kleene {

/// Every arc leads to a higher number.
struct Dag {
  Adjacency arcs;

  NodeId size() const { return static_cast<NodeId>(arcs.offsets.size() - 1); }
  std::span<const NodeId> after(NodeId node) const { return row_of(arcs, node); }
};

/// A graph with each strong component collapsed into one node.
struct Condensation {
  Dag dag;
  std::vector<NodeId> component_of;
  /// Whether a component's nodes reach themselves by one arc or more.
  std::vector<bool> cyclic;
};

Condensation condense(const Adjacency& arcs, unsigned threads, const Control* control);

/// The arcs turned round, and so the numbers too: node `v` becomes `size() - 1 - v`.
Dag mirrored(const Dag& dag);

}  // namespace kleene
