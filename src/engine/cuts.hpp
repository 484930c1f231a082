#pragma once

#include <compare>
#include <span>
#include <vector>

#include "kleene/query.hpp"

namespace kleene {

struct GraphData;

/// Stands for all the parallel edges that bear one label; that is 0 in an unlabelled graph.
struct StoredEdge {
  NodeId src = 0;
  NodeId dst = 0;
  LabelId label = 0;

  auto operator<=>(const StoredEdge&) const = default;
};

/// The edges between the ends of a request's cuts, found in one pass over each node's edges.
class CutEdges {
 public:
  CutEdges(const GraphData& graph, const Request& request);
  CutEdges(const CutEdges&) = delete;
  CutEdges& operator=(const CutEdges&) = delete;

  /// Empty if the cut names no stored edge.
  std::span<const StoredEdge> named_by(const Cut& cut) const;
  /// Whether an edge with another label stays between the ends of the cut.
  bool spares_a_parallel(const Cut& cut) const;

 private:
  /// Sorted and distinct.
  std::vector<StoredEdge> edges_;
  /// A hash table of the edges between each two ends, since a cut is looked up several times.
  using Run = std::span<const StoredEdge>;
  std::vector<Run> runs_;
};

}  // namespace kleene
