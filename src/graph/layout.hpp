// A graph as a traversal walks it: turned round or made two-way, renumbered, and transposed.
#pragma once

#include <compare>

#include "graph/adjacency.hpp"

namespace kleene {

enum class NodeOrder {
  user,
  /// By falling degree, with sorted rows: hubs share cache lines, and a pull meets them first.
  degree,
  /// Neighbours get nearby numbers, for deep graphs.
  locality,
};

struct LayoutKey {
  Direction direction = Direction::forward;
  NodeOrder order = NodeOrder::user;
  bool pull = false;
  bool weights = false;
  bool codes = false;

  auto operator<=>(const LayoutKey&) const = default;
};

/// Layouts of one graph share the arrays they have in common, as do the two sides of a symmetric
/// one.
struct Layout {
  LayoutKey key;
  NodeId node_count = 0;
  /// Nodes from here on have no arcs at all. Only degree order makes it less than `node_count`.
  NodeId linked_count = 0;
  Adjacency push;
  /// The transpose of `push`, with the same code on each arc. Empty unless `key.pull`.
  Adjacency pull;
  /// Both are empty in the user's order.
  Array<const NodeId> to_user;
  Array<const NodeId> from_user;
};

}  // namespace kleene
