// How a round's counts travel: from threads to their block's shared memory, and on to the grid's.
#pragma once

#include "backend/cuda/kernels/memory.cuh"
#include "backend/cuda/kernels/parameters.cuh"
#include "backend/cuda/kernels/warp.cuh"

namespace kleene::device {

enum RoundFlag : u32 {
  /// Some pending slots are in the bitmap.
  marked = 1,
  /// Some pending slot lay above the window.
  waited = 2,
  unsettled_target = 4,
  cancel_seen = 8,
  slice_over = 16,
};

template <class Value>
inline constexpr Value lowest = sizeof(Value) == 8 ? static_cast<Value>(lowest_key) : 0;

/// Orders keys backwards and unsigned, so that zeroed memory is the identity of taking the lowest.
/// Narrow keys stay within the low word, where shared memory has an atomic maximum of its own.
inline u32 rank_of(u32 key) { return ~key; }
inline u32 rank_of(u16 key) { return ~u32{key}; }
inline u64 rank_of(i64 key) { return ~(static_cast<u64>(key) ^ (u64{1} << 63)); }

template <class Value>
Value key_of_rank(u64 rank) {
  return static_cast<Value>(~rank ^ (u64{1} << 63));
}

inline void raise_rank(u64* floor, u32 rank) { atomicMax(reinterpret_cast<u32*>(floor), rank); }
inline void raise_rank(u64* floor, u64 rank) { atomic_max(floor, rank); }

template <class V>
struct ThreadCounts {
  using Value = typename V::Value;

  u32 flags = 0;
  u32 pending = 0;
  u32 pending_arcs = 0;
  u32 expanded_nodes = 0;
  u32 expanded_arcs = 0;
  Value floor = V::Program::unreached;

  void note_pending(u32 count, Value lowest_value) {
    pending += count;
    if constexpr (!V::bits) floor = least(floor, lowest_value);
  }

  void note_expanded(u32 arcs) {
    ++expanded_nodes;
    expanded_arcs += arcs;
  }

  /// Called by whole warps.
  void add_to(RoundCounts& block) const {
    if (!warp_any((pending | expanded_nodes) != 0 || floor != V::Program::unreached)) return;
    const ThreadCounts warp = {
        (warp_any(flags & marked) ? marked : 0U) | (warp_any(flags & waited) ? waited : 0U),
        warp_sum(pending), warp_sum(pending_arcs), warp_sum(expanded_nodes),
        warp_sum(expanded_arcs)};
    const auto rank = V::bits ? 0 : warp_max(rank_of(floor));
    if (lane_id() != 0) return;
    atomicAdd(&block.pending, warp.pending);
    atomicAdd(&block.expanded_nodes, warp.expanded_nodes);
    atomicAdd(&block.expanded_arcs, warp.expanded_arcs);
    if (warp.flags != 0) atomicOr(&block.flags, warp.flags);
    if (warp.pending_arcs != 0) atomicAdd(&block.pending_arcs, warp.pending_arcs);
    if constexpr (!V::bits) raise_rank(&block.floor, rank);
  }
};

/// One thread of each block calls it before a grid barrier. It empties the block's counts.
inline void hand_in(RoundCounts& own, Commons& commons, u32 round) {
  if (blockIdx.x == 0) commons.rounds[(round + 1) % 3] = {};
  RoundCounts& grid = commons.rounds[round % 3];
  if (own.pending != 0) atomicAdd(&grid.pending, own.pending);
  if (own.flags != 0) atomicOr(&grid.flags, own.flags);
  if (own.steps > (blockIdx.x == 0 ? 0 : 1)) atomicMax(&grid.steps, own.steps);
  if (own.expanded_nodes != 0) {
    atomicAdd(&grid.expanded_nodes, own.expanded_nodes);
    atomicAdd(&grid.expanded_arcs, own.expanded_arcs);
  }
  if (own.pending_arcs != 0) atomicAdd(&grid.pending_arcs, own.pending_arcs);
  if (own.floor != 0) atomic_max(&grid.floor, own.floor);
  own = {};
}

}  // namespace kleene::device
