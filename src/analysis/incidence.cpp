#include "analysis/incidence.hpp"

#include <limits>
#include <mutex>
#include <numeric>

#include "graph/rearrange.hpp"

namespace kleene {
namespace {

struct EdgesIn {
  std::mutex mutex;
  /// The transpose, with each edge's index in place of its weight.
  Adjacency arcs;
};

template <class Index>
Weights indices(EdgeIndex count) {
  const auto column = Array<Index>::uninitialised(count);
  std::iota(column.begin(), column.end(), Index{0});
  return Array<const Index>(column);
}

}  // namespace

Incidence::Incidence(const GraphData& graph, unsigned threads, bool edges_in) : out_(graph.edges) {
  if (!edges_in) return;
  EdgesIn& kept = graph.derived.get<EdgesIn>();
  const EdgeIndex count = graph.edge_count();
  const bool narrow = count <= std::numeric_limits<u32>::max();
  if (const std::lock_guard lock(kept.mutex); kept.arcs.offsets.empty()) {
    kept.arcs = transpose(
        {out_.offsets, out_.neighbours, narrow ? indices<u32>(count) : indices<i64>(count), {}},
        threads);
  }
  in_ = &kept.arcs;
  if (const auto* edges = std::get_if<Array<const u32>>(&in_->weights))
    narrow_edges_ = edges->data();
  if (const auto* edges = std::get_if<Array<const i64>>(&in_->weights)) wide_edges_ = edges->data();
}

}  // namespace kleene
