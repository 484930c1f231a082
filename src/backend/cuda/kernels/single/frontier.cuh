// The next frontier, as one thread adds to it. A wave's queue overflows into the team's, and that
// into a bitmap with a place for every slot, so work is never dropped.
#pragma once

#include "backend/cuda/kernels/single/cells.cuh"
#include "backend/cuda/kernels/single/trail.cuh"

namespace kleene::device::single {

template <class V>
class NextFrontier {
 public:
  using Value = typename V::Value;
  static constexpr u32 no_wave = ~0U;

  NextFrontier(const Search<V>& search, bool as_bitmap) : search_(search), as_bitmap_(as_bitmap) {}

  bool is_bitmap() const { return as_bitmap_; }
  bool in_wave() const { return wave_step_ != no_wave; }
  /// Keeps what is added in this block, for the wave's next round; `no_wave` ends that.
  void enter_wave_step(u32 step) { wave_step_ = step; }
  WaveCounts& wave_counts() const { return search_.shared.wave_counts[wave_step_ % 3]; }

  /// Called by whole warps. Places with `no_node` are skipped.
  template <u32 count>
  void add(Pack<u32, count> slots, const Pack<Value, count>& values) {
    Trail<V>(search_).add(slots);
    if (in_wave()) {
      enqueue(search_.shared.wave_queues[wave_step_ % 2], &wave_counts().queued, wave_capacity,
              slots, values);
      if (!warp_any(has_slot(slots))) return;
      wave_counts().leaked = 1;
    }
    for (u32 k = 0; k < count; ++k) {
      if (slots.at[k] != no_node) counts_.note_pending(1, values.at[k]);
    }
    const u32 side = search_.round().number + 1;
    if (!as_bitmap_) {
      enqueue(search_.queue(side), &search_.team_counts().queued, search_.p.queue_capacity, slots,
              values);
    }
    for (u32 k = 0; k < count; ++k) {
      if (slots.at[k] == no_node) continue;
      set_bit(search_.pending_bitmap(side), slots.at[k]);
      counts_.flags |= marked;
    }
  }

  /// Adds a word of slots, the lowest of whose values is `floor`, to the bitmap.
  void add_word(u32 word, u32 bits, Value floor) {
    if (bits == 0) return;
    atomicOr(search_.pending_bitmap(search_.round().number + 1) + word, bits);
    counts_.note_pending(__popc(bits), floor);
    counts_.flags |= marked;
  }

  ThreadCounts<V>& counts() { return counts_; }

 private:
  template <u32 count>
  static bool has_slot(const Pack<u32, count>& slots) {
    u32 common = no_node;
    for (const u32 slot : slots.at) common &= slot;
    return common != no_node;
  }

  /// Sets the slots that found a place to `no_node`.
  template <u32 count>
  static void enqueue(Entry<V::bits>* queue, u32* size, u32 capacity, Pack<u32, count>& slots,
                      const Pack<Value, count>& values) {
    u32 places[count];
    u32 total = 0;
    for (u32 k = 0; k < count; ++k) {
      const u32 takers = warp_ballot(slots.at[k] != no_node);
      places[k] = total + __popc(takers & lanes_below());
      total += __popc(takers);
    }
    if (total == 0) return;
    const u32 first = warp_reserve(size, total);
    for (u32 k = 0; k < count; ++k) {
      if (slots.at[k] == no_node || first + places[k] >= capacity) continue;
      queue[first + places[k]] = Cells<V>::entry(slots.at[k], values.at[k]);
      slots.at[k] = no_node;
    }
  }

  const Search<V>& search_;
  bool as_bitmap_;
  u32 wave_step_ = no_wave;
  ThreadCounts<V> counts_;
};

/// A group of eight threads shares a row or a chunk, four arcs to each at a time.
inline constexpr u32 group_threads = 8;

inline bool leads_group() { return lane_id() % group_threads == 0; }

/// Moves a range to this thread's first four arcs. Its next are `group_threads` fours on.
template <class V>
ArcRange<V> own_part(ArcRange<V> range) {
  if (!leads_group()) range.advance(lane_id() % group_threads);
  return range;
}

/// Calls `visit(index)` in whole warps, with one index for each group; some may pass `count`.
template <class V, class Visit>
void for_each_group(u32 count, Visit visit) {
  constexpr u32 per_warp = 32 / group_threads;
  for (u32 first = V::Team::warp() * per_warp; first < count;
       first += V::Team::warps() * per_warp) {
    visit(first + lane_id() / group_threads);
  }
}

}  // namespace kleene::device::single
