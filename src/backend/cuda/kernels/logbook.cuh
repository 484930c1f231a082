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
    last_poll_ = cycle_count();
    rounds_ = 0;
  }

  bool failed() const { return report_.outcome != Outcome::converged; }

  /// Only the team's first block looks, and publishes what it saw before a barrier: blocks that
  /// disagreed about stopping would wait for each other for ever. A look crosses the bus, so it is
  /// rare.
  bool poll_cancel(const Parameters& p) {
    constexpr u64 cycles_between_polls = 1 << 23;
    if (V::Team::block() != 0 || cycle_count() - last_poll_ < cycles_between_polls) return false;
    last_poll_ = cycle_count();
    return *p.cancelled != 0;
  }

  void record(Topology topology, const RoundCounts& counts) {
    const float threads = V::Team::threads();
    report_.rounds[static_cast<u32>(topology)] += counts.steps;
    report_.useful_slots += counts.expanded_arcs;
    report_.scheduled_slots += greatest<float>(counts.expanded_arcs, threads * counts.steps);
    // The rounds that a value search fuses are work it chose to repeat, so they cost no budget.
    rounds_ += V::bits ? counts.steps : 1;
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

  /// Whether the traversal goes on, given that it has `converged` or not.
  bool proceed(const Parameters& p, bool converged, u32 flags) {
    if (flags & cancel_seen) {
      report_.outcome = Outcome::cancelled;
    } else if (!converged && rounds_ >= p.round_budget) {
      report_.outcome = Outcome::out_of_rounds;
    }
    if (!converged && !failed()) return true;
    rounds_ = 0;
    trace_.closed = 1;
    return false;
  }

  /// Called by whole blocks, after a barrier.
  void close(const Launch<V>& launch) const {
    if (V::Team::block() != 0) return;
    auto* reports = launch.output + reports_offset(launch.p.query_count);
    copy_words(&report_, reinterpret_cast<TeamReport*>(reports) + V::Team::index());
    if (blockIdx.x == 0) copy_words(&trace_, reinterpret_cast<Trace*>(launch.output));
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
  u64 last_poll_;
  u64 rounds_;
};

}  // namespace kleene::device
