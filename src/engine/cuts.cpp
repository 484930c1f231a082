#include "engine/cuts.hpp"

#include <algorithm>
#include <limits>

#include "graph/graph_data.hpp"

namespace kleene {

CutEdges::CutEdges(const GraphData& graph, const Request& request) {
  std::vector<StoredEdge> ends;
  const auto collect = [&](const Restrictions& restrictions) {
    if (!restrictions.cut) return;
    for (const Cut& cut : *restrictions.cut) {
      if (cut.src < graph.node_count) ends.push_back({cut.src, cut.dst});
    }
  };
  collect(request.restrictions);
  for (const Query& query : request.queries) collect(query.restrictions);
  std::ranges::sort(ends);

  const Adjacency& stored = graph.edges;
  for (auto first = ends.begin(); first != ends.end();) {
    const NodeId src = first->src;
    const auto last = std::ranges::upper_bound(first, ends.end(), src, {}, &StoredEdge::src);
    for (EdgeIndex arc = stored.offsets[src]; arc < stored.offsets[src + 1]; ++arc) {
      const NodeId dst = stored.neighbours[arc];
      if (!std::ranges::binary_search(first, last, dst, {}, &StoredEdge::dst)) continue;
      edges_.push_back({src, dst, stored.codes.empty() ? 0 : stored.codes[arc] / 2});
    }
    first = last;
  }
  std::ranges::sort(edges_);
  edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
}

std::span<const StoredEdge> CutEdges::named_by(const Cut& cut) const {
  const StoredEdge least{cut.src, cut.dst, cut.label.value_or(0)};
  const StoredEdge greatest{cut.src, cut.dst,
                            cut.label.value_or(std::numeric_limits<LabelId>::max())};
  return {std::ranges::lower_bound(edges_, least), std::ranges::upper_bound(edges_, greatest)};
}

bool CutEdges::spares_a_parallel(const Cut& cut) const {
  return cut.label && named_by({cut.src, cut.dst}).size() > 1;
}

}  // namespace kleene
