// A few targets are each met from both ends, which reads little of a shallow graph. Many share one
// tree from the seeds. Since neither cost is known beforehand, the tree may read half of what the
// searches from both ends are on course to.
#include "analysis/witness/search.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <mutex>

#include "analysis/witness/pair_search.hpp"
#include "analysis/witness/source_tree.hpp"
#include "analysis/witness/zeroed.hpp"

namespace kleene {
namespace {

constexpr std::size_t least_targets_for_a_tree = 4;
/// A graph keeps this much scratch, or as much as its list of the edges into each node.
constexpr u64 least_spare_bytes = u64{256} << 20;

}  // namespace

struct WitnessSearch::Scratch {
  PairSearch pair;
  SourceTree tree;
  /// As `TightArcs` takes them. Only those of `keyed` are not 0.
  Array<i64> keys;
  std::vector<NodeId> keyed;

  void clear() {
    tree.clear();
    for (const NodeId vertex : keyed) keys[vertex] = 0;
    keyed.clear();
  }
  u64 bytes() const {
    return pair.bytes() + tree.bytes() + keys.size_bytes() + sizeof(NodeId) * keyed.capacity();
  }
};

/// Scratch that the graph keeps, since touching fresh pages costs more than a short search.
struct WitnessSearch::Spares {
  std::mutex mutex;
  std::array<std::unique_ptr<Scratch>, 64> kept;
  std::size_t count = 0;
  u64 bytes = 0;
};

WitnessSearch::WitnessSearch(const Queries& queries, const Incidence& edges)
    : queries_(queries), open_(queries, edges), spares_(open_.graph().derived.get<Spares>()) {
  const std::lock_guard lock(spares_.mutex);
  scratch_ =
      spares_.count > 0 ? std::move(spares_.kept[--spares_.count]) : std::make_unique<Scratch>();
  spares_.bytes -= scratch_->bytes();
}

WitnessSearch::~WitnessSearch() {
  // A search that was cut short has left its marks.
  if (std::uncaught_exceptions() > 0) return;
  const std::lock_guard lock(spares_.mutex);
  const u64 bytes = spares_.bytes + scratch_->bytes();
  const u64 room = std::max(least_spare_bytes, 8 * open_.graph().edge_count());
  if (bytes > room || spares_.count == spares_.kept.size()) return;
  spares_.bytes = bytes;
  spares_.kept[spares_.count++] = std::move(scratch_);
}

void WitnessSearch::begin(std::size_t query, std::span<const NodeId> targets,
                          const StateValues& values) {
  Scratch& scratch = *scratch_;
  scratch.clear();
  open_.use(query);
  const bool weighted = queries_.analysis() == Analysis::distances;
  if (weighted) ensure_zeros(scratch.keys, open_.vertex_count());
  scratch.keyed = values.vertices;
  for (std::size_t at = 0; at < values.keys.size(); ++at) {
    scratch.keys[values.vertices[at]] = values.keys[at] ^ TightArcs::no_key;
  }
  earlier_arcs_ = arcs_read();
  arcs_.emplace(open_, weighted ? scratch.keys.data() : nullptr);

  seeds_ = queries_.seeds(query);
  target_count_ = targets.size();
  least_arcs_ = pair_count_ = pair_arcs_ = 0;
  if (target_count_ < least_targets_for_a_tree) return;
  for (const NodeId target : targets) least_arcs_ += 1 + open_.degree(target, false);
  scratch.tree.plant(*arcs_, seeds_);
}

Witness WitnessSearch::path_to(NodeId target) {
  if (target_count_ >= least_targets_for_a_tree) {
    const u64 allowance =
        least_arcs_ + pair_arcs_ / std::max<u64>(pair_count_, 1) * target_count_ / 2;
    SourceTree& tree = scratch_->tree;
    if (tree.reaches(*arcs_, target, allowance)) return tree.path_to(*arcs_, target);
  }
  const u64 before = arcs_->arcs_read();
  Witness path = scratch_->pair.find(*arcs_, seeds_, target);
  pair_arcs_ += arcs_->arcs_read() - before;
  ++pair_count_;
  return path;
}

}  // namespace kleene
