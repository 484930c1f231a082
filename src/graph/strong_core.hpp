#pragma once

#include <optional>

#include "graph/adjacency.hpp"
#include "graph/node_bits.hpp"
#include "kleene/control.hpp"

namespace kleene {

/// Nodes that all reach one another. Their strong component may have more.
struct StrongCore {
  NodeBits members;
  /// Some of the nodes that they reach, and among them the heads of all their arcs.
  NodeBits reached;
};

/// Most of a giant component, if a few passes over the arcs find one.
std::optional<StrongCore> find_strong_core(const Adjacency& arcs, unsigned threads,
                                           const Control* control);

}  // namespace kleene
