// What one thread of each block keeps about the rounds: their budget, and the report for the host.
#pragma once

#include "backend/cuda/kernels/launch.cuh"

namespace kleene::device {

/// Lives in shared memory, so it has no constructor.
template <class V>
class Logbook {
 public:
  void open() {
    report_ = {};
    trace_.length = 0;
    trace_.closed = 0;
    began_ = last_poll_ = cycle_count();
    rounds_ = arcs_ = 0;
  }

  void resume() {
    if (paused()) report_.outcome = Outcome::converged;
    began_ = last_poll_ = cycle_count();
  }

  bool paused() const { return report_.outcome == Outcome::paused; }
  bool failed() const { return report_.outcome != Outcome::converged; }

  /// Only the team's first block looks, and publishes what it saw before a barrier: blocks that
  /// disagreed about stopping would wait for each other for ever. A look crosses the bus, so it is
  /// rare, and tells the host on the way that the team has come to `query`.
  u32 reasons_to_stop(const Parameters& p, u32 query) {
    constexpr u64 cycles_between_polls = 1 << 23;
    if (V::Team::block() != 0) return 0;
    const u64 now = cycle_count();
    if (p.slicing.cycles != 0 && now - began_ > p.slicing.cycles) return slice_over;
    if (now - last_poll_ < cycles_between_polls) return 0;
    last_poll_ = now;
    // Blocks draw their queries in turn, so about one for each other block is still under way.
    if (blockIdx.x == 0)
      p.signals->queries_done = V::whole_grid ? query : query - least(query, gridDim.x - 1);
    return p.signals->cancelled != 0 ? cancel_seen : 0;
  }

  void record(Topology topology, const RoundCounts& counts) {
    const u32 threads = V::Team::threads();
    report_.rounds[static_cast<u32>(topology)] += counts.steps;
    report_.useful_slots += counts.expanded_arcs;
    report_.scheduled_slots += greatest(counts.expanded_arcs, threads * counts.steps);
    // The rounds that a value search fuses are work it chose to repeat, so they cost no budget.
    // Rules may never converge, so theirs do wherever one block keeps them in step.
    const bool in_step = V::rules && (!V::whole_grid || topology == Topology::warp_sparse);
    rounds_ += V::bits || in_step ? counts.steps : 1;
    if (V::rules) arcs_ += counts.expanded_arcs;
    if (trace_.closed != 0) return;
    if (trace_.length == 0 || trace_.topologies[trace_.length - 1] != topology) {
      trace_.closed = trace_.length == Trace::capacity;
      if (trace_.closed != 0) return;
      trace_.topologies[trace_.length] = topology;
      trace_.rounds[trace_.length++] = 0;
    }
    trace_.rounds[trace_.length - 1] += counts.steps;
  }

  u64 rounds_left(const Parameters& p) const { return p.round_budget - rounds_; }

  /// Whether the traversal goes on, now or in the next slice, given that it has `converged` or not.
  bool proceed(const Parameters& p, bool converged, u32 flags) {
    if (flags & cancel_seen) {
      report_.outcome = Outcome::cancelled;
    } else if (!converged &&
               (rounds_ >= p.round_budget || (V::rules && arcs_ > p.rules.arc_budget))) {
      report_.outcome = Outcome::out_of_rounds;
    }
    if (!converged && !failed()) {
      if (flags & slice_over) report_.outcome = Outcome::paused;
      return true;
    }
    rounds_ = arcs_ = 0;
    trace_.closed = 1;
    return false;
  }

  /// Called by whole blocks, after a barrier.
  void close(const Launch<V>& launch) const {
    if (V::Team::block() != 0) return;
    auto* reports = launch.results() + reports_offset(launch.p.query_count);
    copy_words(&report_, reinterpret_cast<TeamReport*>(reports) + V::Team::index());
    if (blockIdx.x == 0) copy_words(&trace_, reinterpret_cast<Trace*>(launch.results()));
  }

 private:
  template <class T>
  static void copy_words(const T* from, T* to) {
    if (threadIdx.x < sizeof(T) / 4) {
      reinterpret_cast<u32*>(to)[threadIdx.x] = reinterpret_cast<const u32*>(from)[threadIdx.x];
    }
  }

  TeamReport report_;
  Trace trace_;
  u64 began_;
  u64 last_poll_;
  u64 rounds_;
  u64 arcs_;
};

/// Between two rounds, all that a block knows is in its shared memory. Called by whole blocks.
template <class Shared>
void swap_out(const Slicing& slicing, const Shared& shared) {
  static_assert(sizeof(Shared) <= Slicing::block_bytes);
  if (slicing.cycles == 0) return;
  __syncthreads();
  auto* saved = reinterpret_cast<u32*>(slicing.saved + u64{blockIdx.x} * Slicing::block_bytes);
#pragma unroll 1
  for (u32 word = threadIdx.x; word < sizeof(Shared) / 4; word += blockDim.x) {
    saved[word] = reinterpret_cast<const u32*>(&shared)[word];
  }
}

template <class Shared>
void swap_in(const Slicing& slicing, Shared& shared) {
  const auto* saved =
      reinterpret_cast<const u32*>(slicing.saved + u64{blockIdx.x} * Slicing::block_bytes);
#pragma unroll 1
  for (u32 word = threadIdx.x; word < sizeof(Shared) / 4; word += blockDim.x) {
    reinterpret_cast<u32*>(&shared)[word] = saved[word];
  }
  __syncthreads();
  if (threadIdx.x == 0) shared.logbook.resume();
}

}  // namespace kleene::device
