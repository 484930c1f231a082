#pragma once

#include "graph/adjacency.hpp"

namespace kleene {

struct Numbering {
  Array<const NodeId> to_user;
  Array<const NodeId> from_user;
  /// Nodes from here on have no arcs.
  NodeId linked_count = 0;
};

/// By the falling sum of the degrees in `out` and `in`, ties in the user's order.
Numbering degree_order(const Adjacency& out, const Adjacency& in, unsigned threads);

/// Compact clusters, and smaller ones inside them, so that a wavefront from any side touches few
/// cache lines of a value array or a bitmap. `both` has every arc in both directions.
Numbering locality_order(const Adjacency& both, unsigned threads);

}  // namespace kleene
