#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "kleene/graph.hpp"

namespace kleene {

struct GeneratedGraph {
  Graph graph;
  /// Up to 4096 nodes with at least two edges each, in a random order.
  std::vector<NodeId> sources;
};

/// A benchmark graph, the same on every machine. All are symmetric, without loops or parallel
/// edges, and weigh each edge 1 to 255.
///
///     kronS    Graph500's Kronecker graph: 2^S nodes, 16 edges drawn for each, ids shuffled
///     urandS   the same number of edges, drawn uniformly
///     roadW    a W x W lattice less 30% of its edges: low degree, huge diameter
GeneratedGraph generate(std::string_view name, std::uint64_t seed = 0);

}  // namespace kleene
