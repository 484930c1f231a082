// Warp-wide building blocks. All 32 lanes must call each of them together.
#pragma once

#include "portable/types.hpp"

namespace kleene::device {

inline constexpr u32 all_lanes = ~0U;

inline u32 lane_id() { return threadIdx.x % 32; }
inline u32 lanes_below() { return (1U << lane_id()) - 1; }
inline bool warp_any(bool condition) { return __any_sync(all_lanes, condition); }
inline u32 warp_ballot(bool condition) { return __ballot_sync(all_lanes, condition); }

template <class T>
T from_lane(T value, u32 lane) {
  return __shfl_sync(all_lanes, value, lane);
}

template <class T, class Combine>
T warp_reduce(T value, Combine combine) {
  for (u32 distance = 16; distance != 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(all_lanes, value, distance));
  }
  return value;
}

#if __CUDA_ARCH__ >= 800
inline u32 warp_sum(u32 value) { return __reduce_add_sync(all_lanes, value); }
inline u32 warp_max(u32 value) { return __reduce_max_sync(all_lanes, value); }
#else
inline u32 warp_sum(u32 value) {
  return warp_reduce(value, [](u32 a, u32 b) { return a + b; });
}
inline u32 warp_max(u32 value) {
  return warp_reduce(value, [](u32 a, u32 b) { return a > b ? a : b; });
}
#endif

inline u64 warp_max(u64 value) {
  const u32 high = warp_max(static_cast<u32>(value >> 32));
  return u64{high} << 32 | warp_max(value >> 32 == high ? static_cast<u32>(value) : 0U);
}

/// The sum over this lane and those below it.
inline u32 warp_running_sum(u32 value) {
  for (u32 distance = 1; distance < 32; distance *= 2) {
    const u32 below = __shfl_up_sync(all_lanes, value, distance);
    if (lane_id() >= distance) value += below;
  }
  return value;
}

/// Takes `count` places, the same in every lane, with one atomic for the whole warp.
inline u32 warp_reserve(u32* counter, u32 count) {
  u32 first = 0;
  if (lane_id() == 0) first = atomicAdd(counter, count);
  return from_lane(first, 0);
}

/// Deals the set bits of 32 words, one word in each lane, out to the lanes 32 at a time, so that a
/// thin bitmap keeps the warp as busy as a full one. Well-filled words are dealt as they are, gaps
/// included, which takes far fewer instructions.
class BitDealer {
 public:
  BitDealer() = default;
  BitDealer(u32 bits, u32 first_index) : bits_(bits), first_index_(first_index) {
    const u32 words = 32 - __clz(warp_ballot(bits != 0));
    by_words_ = warp_sum(__popc(bits)) >= words * 18;
    end_ = by_words_ ? words * 32 : warp_running_sum(__popc(bits));
  }

  u32 total() const { return from_lane(end_, 31); }

  /// The index that the bit of this rank stands for, or `no_node`.
  u32 deal(u32 rank) const {
    if (by_words_) {
      const u32 index = from_lane(first_index_, rank / 32) + lane_id();
      return from_lane(bits_, rank / 32) >> lane_id() & 1 ? index : no_node;
    }
    u32 owner = 0;
    for (u32 step = 16; step != 0; step /= 2) {
      if (from_lane(end_, owner + step - 1) <= rank) owner += step;
    }
    const u32 bits = from_lane(bits_, owner);
    const u32 end = from_lane(end_, owner);
    const u32 first_index = from_lane(first_index_, owner);
    return rank < end ? first_index + nth_bit(bits, rank - (end - __popc(bits))) : no_node;
  }

  /// Of the ranks `first_rank + lane` for which `chosen` holds, this lane's own, counted from 0.
  u32 own_ranks(u32 first_rank, bool chosen) const {
    const u32 votes = warp_ballot(chosen);
    if (by_words_) return first_rank / 32 == lane_id() ? votes : 0;
    const int shift = static_cast<int>(end_ - __popc(bits_) - first_rank);
    if (shift <= -32 || shift >= 32) return 0;
    return shift >= 0 ? votes >> shift : votes << -shift;
  }

  /// Turns ranks gathered by `own_ranks` back into bits of this lane's word.
  u32 bits_of(u32 ranks) const {
    if (by_words_) return ranks;
    u32 chosen = 0;
    for (u32 rest = bits_; rest != 0 && ranks != 0; rest &= rest - 1, ranks >>= 1) {
      if (ranks & 1) chosen |= rest & -rest;
    }
    return chosen;
  }

 private:
  static u32 nth_bit(u32 bits, u32 rank) {
    u32 position = 0;
    for (u32 width = 16; width != 0; width /= 2) {
      const u32 below = __popc(bits >> position & ((1U << width) - 1));
      if (rank >= below) {
        rank -= below;
        position += width;
      }
    }
    return position;
  }

  u32 bits_ = 0;
  u32 first_index_ = 0;
  u32 end_ = 0;
  bool by_words_ = false;
};

}  // namespace kleene::device
