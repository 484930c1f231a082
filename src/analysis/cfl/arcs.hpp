// A graph as one grammar reads it: each node's edges, either way, as letters with their indices.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/cfl/machine.hpp"
#include "graph/graph_data.hpp"

namespace kleene::grammar {

/// An edge as it reads when walked from one end.
struct Arc {
  u32 letter = 0;
  /// 0 for a letter without one.
  u32 index = 0;
  NodeId head = 0;
  /// Its `arc_code`.
  u32 code = 0;
  /// Its place in `GraphData::edges`.
  EdgeIndex edge = 0;

  auto operator<=>(const Arc&) const = default;
};

struct Arcs {
  Machine machine;
  std::vector<u64> offsets{};
  /// Sorted within each node. Only the letters that the machine reads are here.
  Array<Arc> items{};
  /// At least 1.
  u32 index_count = 1;

  std::span<const Arc> from(NodeId node) const {
    return {items.data() + offsets[node], items.data() + offsets[node + 1]};
  }
};

/// The graph keeps those of its latest grammar, so that further calls cost only what they reach.
std::shared_ptr<const Arcs> arcs_of(const GraphData& graph, const GrammarData& grammar,
                                    Direction direction);

}  // namespace kleene::grammar
