// Intervals are tried first, since they take linear time where they work at all. Otherwise each
// node that has a weight is a lane, and is swept to the nodes that count it.
#include "analysis/closure/totals.hpp"

#include <algorithm>
#include <atomic>

#include "analysis/closure/intervals.hpp"
#include "analysis/closure/sweep.hpp"
#include "core/cancel.hpp"
#include "core/parallel.hpp"
#include "core/vector_isa.hpp"

namespace kleene {
namespace {

/// The lanes whose weight has one bit set.
struct Plane {
  SweepRow lanes{};
  u32 bit = 0;
};

/// Adds the weight of each of `lanes` to every node that it reaches.
void add_lanes(Sweep& sweep, std::span<const NodeId> lanes, std::span<const u32> weights,
               std::span<u32> totals) {
  std::vector<Plane> planes;
  u32 used_bits = 0;
  for (const NodeId node : lanes) used_bits |= weights[node];
  for (; used_bits != 0; used_bits &= used_bits - 1) {
    const auto bit = static_cast<u32>(std::countr_zero(used_bits));
    Plane& plane = planes.emplace_back(Plane{.bit = bit});
    for (u32 lane = 0; lane < lanes.size(); ++lane) {
      if ((weights[lanes[lane]] >> bit & 1U) != 0) plane.lanes.set(lane);
    }
  }
  for (u32 lane = 0; lane < lanes.size(); ++lane) sweep.seed(lanes[lane], lane);
  sweep.run([&](NodeId node, const SweepRow& row) {
    for (const Plane& plane : planes) totals[node] += (row & plane.lanes).count() << plane.bit;
    sweep.clear(node);
  });
}

/// For each node, the sum of the weights of all that reach it.
std::vector<u32> sweep_weights(const Dag& dag, std::span<const u32> weights, ClosureMeans& means) {
  std::vector<NodeId> weighted;
  for (NodeId node = 0; node < dag.size(); ++node) {
    if (weights[node] != 0) weighted.push_back(node);
  }
  const u64 worker_bytes = (sizeof(SweepRow) + sizeof(u32) + 1) * (dag.size() + 1);
  const u64 affordable = means.bytes / worker_bytes;
  const auto workers = static_cast<unsigned>(std::clamp<u64>(
      std::min<u64>(affordable, weighted.size() / sweep_lanes), 1, thread_count(means.threads)));
  means.note_use(workers * worker_bytes);

  std::vector<std::vector<u32>> totals(workers);
  std::atomic<std::size_t> taken{0};
  parallel_for(workers, 1, workers, [&](u64 worker, u64) {
    Sweep sweep(dag);
    totals[worker].resize(dag.size());
    for (std::size_t first = 0; (first = taken.fetch_add(sweep_lanes)) < weighted.size();) {
      throw_if_cancelled(means.control);
      const std::size_t count = std::min<std::size_t>(sweep_lanes, weighted.size() - first);
      vectorised([&] {
        add_lanes(sweep, std::span(weighted).subspan(first, count), weights, totals[worker]);
      });
    }
  });
  for (unsigned worker = 1; worker < workers; ++worker) {
    std::ranges::transform(totals[0], totals[worker], totals[0].begin(), std::plus());
  }
  return std::move(totals[0]);
}

std::vector<u32> backwards(std::span<const u32> items) { return {items.rbegin(), items.rend()}; }

}  // namespace

std::vector<u32> weight_below(const Dag& dag, std::span<const u32> weights, ClosureMeans& means) {
  auto totals = weight_below_by_intervals(dag, weights, means);
  if (totals) return std::move(*totals);
  return backwards(sweep_weights(mirrored(dag), backwards(weights), means));
}

std::vector<u32> weight_above(const Dag& dag, std::span<const u32> weights, ClosureMeans& means) {
  const auto totals = weight_below_by_intervals(mirrored(dag), backwards(weights), means);
  return totals ? backwards(*totals) : sweep_weights(dag, weights, means);
}

}  // namespace kleene
