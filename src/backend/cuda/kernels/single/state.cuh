// What a team keeps while it works on one query.
#pragma once

#include "backend/cuda/kernels/harvest.cuh"
#include "backend/cuda/kernels/logbook.cuh"

namespace kleene::device::single {

/// A queue entry. Each improvement of a value queues one, stamped with that value, so an entry
/// whose stamp no longer matches has a successor and can be dropped. A bit is set only once.
template <bool bits>
struct alignas(8) Entry {
  u32 slot;
  u32 stamp;
};
template <>
struct Entry<true> {
  u32 slot;
};

/// A barrier ends each phase of a round. Only the first always runs.
enum class Phase { frontier, chunks, marks, paused, finished };

/// The round in progress. Each block holds the same copy, which changes only inside a meeting.
template <class Value>
struct Round {
  u32 query;
  Phase phase;
  /// Counts up through all queries of a launch, and picks the side of each double buffer.
  u32 number;
  Topology topology;
  /// The frontier is the first `queued` entries of the queue, and the bitmap if `in_bitmap`.
  u32 queued;
  bool in_bitmap;
  /// The frontier's rows are long enough to give each a group of threads.
  bool in_groups;
  u32 chunks;
  /// The most rounds to fuse.
  u32 steps;
  /// Bits: the frontier's hops, and which `seen` bitmap is current.
  u32 level;
  u32 seen_side;
  /// Values: nothing pending is below `floor`; those above `window` wait; none above `limit` is
  /// kept.
  Value floor;
  Value window;
  Value limit;
};

/// The counts of one round of a wave.
struct WaveCounts {
  u32 queued;
  /// Something was improved, so another round has work.
  u32 progressed;
  /// Part of the next frontier has left the block, so going on would put rounds out of step.
  u32 leaked;
};

/// The answer's slots that a block has set in a bit search since the last meeting.
struct Claims {
  u32 count;
  /// The rounds of a wave that came before each claim: the most, and their sum.
  u32 latest_step;
  u64 step_sum;
};

/// What one thread has done in a phase.
template <class V>
struct Progress {
  ThreadCounts<V> counts;
  Claims claims = {};

  /// Called by whole warps, before the team meets.
  void add_to(RoundCounts& block_counts, Claims& block_claims) const {
    counts.add_to(block_counts);
    if (!V::bits || !warp_any(claims.count != 0)) return;
    const u32 count = warp_sum(claims.count);
    if (lane_id() == 0) atomicAdd(&block_claims.count, count);
    const u32 latest_step = warp_max(claims.latest_step);
    if (latest_step == 0) return;
    const u64 step_sum = warp_reduce(claims.step_sum, [](u64 a, u64 b) { return a + b; });
    if (lane_id() != 0) return;
    atomicMax(&block_claims.latest_step, latest_step);
    atomic_add(&block_claims.step_sum, step_sum);
  }
};

template <class V>
struct Shared {
  Round<typename V::Value> round;
  /// This block's part of the round; for a team of one block, all of it.
  RoundCounts counts;
  Claims claims;
  SharedTally tally;
  Logbook<V> logbook;
  u32 trail_length;
  float slots_found;
  /// The window's width in typical steps, and the last round's work as a share of what is aimed at.
  float gain;
  float fullness;
  WaveCounts wave_counts[3];
  Entry<V::bits> wave_queues[2][wave_capacity];
};

template <class V>
struct Search : Launch<V> {
  using Launch<V>::p;

  Shared<V>& shared;

  const auto& round() const { return shared.round; }

  /// In a large push, claiming bits one by one would scatter atomics and levels over memory.
  /// Threads only mark what they reach, and a last phase sorts out in sequence what is new. That
  /// pays while most of it is, and so only where a pull takes over the largest rounds.
  bool only_marks() const {
    return V::bits && V::whole_grid && round().topology == Topology::hybrid &&
           p.rule.allows(Topology::dense);
  }

  /// Where the whole team reserves queue and chunk places.
  RoundCounts& team_counts() const {
    return V::whole_grid ? p.commons->rounds[round().number % 3] : shared.counts;
  }

  Entry<V::bits>* queue(u32 side) const {
    return this->template memory<Entry<V::bits>>(p.workspace.queues) +
           u64{side % 2} * p.queue_capacity;
  }

  ChunkList<V> chunk_list() const {
    return {this->template memory<Chunk>(p.workspace.chunks), &team_counts().chunks,
            p.chunk_capacity};
  }

  u32* seen_bitmap(u32 side) const {
    return this->template memory<u32>(p.workspace.seen_bitmaps) + side % 2 * this->words();
  }

  u8* low_levels() const { return this->template memory<u8>(p.workspace.low_levels); }

  typename V::Value* values() const {
    return this->template memory<typename V::Value>(p.workspace.values);
  }

  /// Those of four places whose arcs the query may walk. Few get as far as a probe of the table.
  u32 admitted(u32 places, const Pack<u32, 4>& tails, const Pack<u32, 4>& heads,
               const Pack<u32, 4>& codes) const {
    const Filter filter = this->filter();
    u32 suspects = 0;
    for (u32 k = 0; k < 4; ++k) {
      if (filter.bars_label(round().query, codes.at[k])) places &= ~(1U << k);
      suspects |= u32{filter.may_have_row(heads.at[k])} << k;
    }
    return (places & ~suspects) | keep_if(places & suspects, [&](u32 k) {
             return !filter.bars_arc(round().query, tails.pick(k), heads.pick(k), codes.pick(k));
           });
  }
};

}  // namespace kleene::device::single
