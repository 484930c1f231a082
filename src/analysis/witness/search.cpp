// A few targets are each met from both ends, which reads little of a shallow graph. Many share one
// tree from the seeds. Since neither cost is known beforehand, the tree may read half of what the
// searches from both ends are on course to.
#include "analysis/witness/search.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <mutex>

#include "analysis/witness/corridor.hpp"
#include "analysis/witness/pair_search.hpp"
#include "analysis/witness/source_tree.hpp"

namespace kleene {
namespace {

constexpr std::size_t least_targets_for_a_tree = 4;
/// A graph keeps this much scratch, or as much as its list of the edges into each node.
constexpr u64 least_spare_bytes = u64{256} << 20;

}  // namespace

struct WitnessSearch::Scratch {
  PairSearch pair;
  SourceTree tree;
  Corridor corridor;
  VertexKeys keys;

  u64 bytes() const { return pair.bytes() + tree.bytes() + corridor.bytes() + keys.bytes(); }
};

/// Scratch that the graph keeps, since touching fresh pages costs more than a short search.
class WitnessSearch::Spares {
 public:
  std::unique_ptr<Scratch> take() {
    const std::lock_guard lock(mutex_);
    if (count_ == 0) return std::make_unique<Scratch>();
    bytes_ -= kept_[--count_]->bytes();
    return std::move(kept_[count_]);
  }

  void offer(std::unique_ptr<Scratch> scratch, u64 most_bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes_ + scratch->bytes() > most_bytes || count_ == kept_.size()) return;
    bytes_ += scratch->bytes();
    kept_[count_++] = std::move(scratch);
  }

 private:
  std::mutex mutex_;
  std::array<std::unique_ptr<Scratch>, 64> kept_;
  std::size_t count_ = 0;
  u64 bytes_ = 0;
};

WitnessSearch::WitnessSearch(const Queries& queries, const Incidence& edges)
    : queries_(queries),
      open_(queries, edges),
      spares_(open_.graph().derived.get<Spares>()),
      scratch_(spares_.take()),
      arcs_(open_, queries.analysis() == Analysis::distances ? &scratch_->keys : nullptr) {}

WitnessSearch::~WitnessSearch() {
  // A search that was cut short has left its marks.
  if (std::uncaught_exceptions() > 0) return;
  spares_.offer(std::move(scratch_), std::max(least_spare_bytes, 8 * open_.graph().edge_count()));
}

std::vector<Witness> WitnessSearch::paths_unaided(const Rows& rows, u64 allowance) {
  Scratch& scratch = *scratch_;
  open_.use(rows.query);
  const std::span<const NodeId> seeds = queries_.seeds(rows.query);
  std::vector<Witness> paths;
  for (std::size_t row = 0; row < rows.nodes.size(); ++row) {
    const double distance =
        rows.reals.empty() ? static_cast<double>(rows.integers[row]) : rows.reals[row];
    scratch.keys.reset(open_.vertex_count());
    const u64 read = scratch.corridor.measure(open_, seeds, {rows.nodes[row], distance, allowance},
                                              scratch.keys);
    corridor_arcs_ += read;
    if (read > allowance) return {};
    paths.push_back(scratch.pair.find(arcs_, seeds, rows.nodes[row]));
  }
  return paths;
}

void WitnessSearch::begin(std::size_t query, std::span<const NodeId> targets,
                          const StateValues& values) {
  Scratch& scratch = *scratch_;
  scratch.tree.clear();
  open_.use(query);
  if (queries_.analysis() == Analysis::distances) scratch.keys.reset(open_.vertex_count());
  for (std::size_t at = 0; at < values.keys.size(); ++at) {
    scratch.keys.set(values.vertices[at], values.keys[at]);
  }
  seeds_ = queries_.seeds(query);
  target_count_ = targets.size();
  least_arcs_ = pair_count_ = pair_arcs_ = 0;
  if (target_count_ < least_targets_for_a_tree) return;
  for (const NodeId target : targets) least_arcs_ += 1 + open_.degree(target, false);
  scratch.tree.plant(arcs_, seeds_);
}

Witness WitnessSearch::path_to(NodeId target) {
  if (target_count_ >= least_targets_for_a_tree) {
    const u64 allowance =
        least_arcs_ + pair_arcs_ / std::max<u64>(pair_count_, 1) * target_count_ / 2;
    SourceTree& tree = scratch_->tree;
    if (tree.reaches(arcs_, target, allowance)) return tree.path_to(arcs_, target);
  }
  const u64 before = arcs_.arcs_read();
  Witness path = scratch_->pair.find(arcs_, seeds_, target);
  pair_arcs_ += arcs_.arcs_read() - before;
  ++pair_count_;
  return path;
}

}  // namespace kleene
