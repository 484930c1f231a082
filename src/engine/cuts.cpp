#include "engine/cuts.hpp"

#include <algorithm>
#include <bit>
#include <cwchar>
#include <numeric>

#include "core/vectors.hpp"
#include "engine/probe.hpp"
#include "graph/graph_data.hpp"

namespace kleene {

namespace {

/// Bisects a row as if it were sorted, which most are. If it is not, this may miss.
bool likely_holds(std::span<const NodeId> row, NodeId node) {
  while (row.size() > 1) {
    const std::size_t half = row.size() / 2;
    row = row[half] <= node ? row.subspan(half) : row.first(half);
  }
  return !row.empty() && row[0] == node;
}

/// The C library's search for a 32-bit word uses the widest vectors that the machine has.
const NodeId* find_word(const NodeId* first, const NodeId* end, NodeId node) {
  static_assert(sizeof(wchar_t) == sizeof(NodeId));
  return reinterpret_cast<const NodeId*>(std::wmemchr(reinterpret_cast<const wchar_t*>(first),
                                                      static_cast<wchar_t>(node), end - first));
}

/// `ends` share their source and are sorted. Cuts often leave hubs, whose rows are long.
void find_edges(const Adjacency& stored, std::span<const StoredEdge> ends,
                std::vector<StoredEdge>& found) {
  constexpr std::size_t most_scans = 32;
  const NodeId src = ends[0].src;
  const std::span<const NodeId> row =
      stored.neighbours.subspan(stored.offsets[src], stored.offsets[src + 1] - stored.offsets[src]);
  const auto in_row = [&](const StoredEdge& edge) { return likely_holds(row, edge.dst); };
  if (stored.codes.empty() && std::ranges::all_of(ends, in_row)) {
    found.insert(found.end(), ends.begin(), ends.end());
    return;
  }
  const auto take = [&](const NodeId* dst) {
    const auto arc = dst - stored.neighbours.data();
    found.push_back({src, *dst, stored.codes.empty() ? 0 : stored.codes[arc] / 2});
  };
  if (ends.size() > most_scans) {
    for (const NodeId& dst : row) {
      if (std::ranges::binary_search(ends, dst, {}, &StoredEdge::dst)) take(&dst);
    }
    return;
  }
  const NodeId* const end = row.data() + row.size();
  for (const StoredEdge& edge : ends) {
    for (const NodeId* at = row.data(); at != end && (at = find_word(at, end, edge.dst)); ++at) {
      take(at);
    }
  }
}

}  // namespace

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
  sort_unique(ends);

  // Each row is a miss in the cache or two, and these need not wait for each other.
  const Adjacency& stored = graph.edges;
  for (const StoredEdge& edge : ends) {
    __builtin_prefetch(stored.neighbours.data() +
                       std::midpoint(stored.offsets[edge.src], stored.offsets[edge.src + 1]));
  }
  for (auto first = ends.begin(); first != ends.end();) {
    const auto last = std::find_if(first, ends.end(),
                                   [&](const StoredEdge& edge) { return edge.src != first->src; });
    find_edges(stored, {first, last}, edges_);
    first = last;
  }
  if (edges_.empty()) return;
  sort_unique(edges_);

  runs_.resize(std::bit_ceil(2 * ends.size()));
  for (std::size_t first = 0, end = 0; first < edges_.size(); first = end) {
    const StoredEdge& edge = edges_[first];
    while (end < edges_.size() && edges_[end].src == edge.src && edges_[end].dst == edge.dst) ++end;
    probe<Run>(runs_, {edge.src, edge.dst, 0, 0}, [](Run run) { return run.empty(); }) =
        std::span(edges_).subspan(first, end - first);
  }
}

std::span<const StoredEdge> CutEdges::named_by(const Cut& cut) const {
  if (runs_.empty()) return {};
  const Run parallels = probe<const Run>(runs_, {cut.src, cut.dst, 0, 0}, [&](Run run) {
    return run.empty() || (run[0].src == cut.src && run[0].dst == cut.dst);
  });
  if (!cut.label) return parallels;
  const auto [first, end] = std::ranges::equal_range(parallels, *cut.label, {}, &StoredEdge::label);
  return {first, end};
}

bool CutEdges::spares_a_parallel(const Cut& cut) const {
  return cut.label && named_by({cut.src, cut.dst}).size() > 1;
}

}  // namespace kleene
