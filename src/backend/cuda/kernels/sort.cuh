// Sorts a list of rows by cell, a digit at a time from the lowest. Each warp has one stretch of the
// list and takes it in order, which keeps the order that earlier passes have made.
#pragma once

#include "backend/cuda/kernels/drain.cuh"

namespace kleene::device {

inline constexpr u32 digits = 1U << digit_bits;

/// Counts the rows of each digit and warp or, once the counts have become places, `moves` them.
template <bool moves>
void deal_rows(const SortParameters& p) {
  __shared__ u32 of_warps[sort_block_warps][digits];
  u32* next = of_warps[threadIdx.x / 32];
  const u32 warp = blockIdx.x * sort_block_warps + threadIdx.x / 32;
  for (u32 digit = lane_id(); digit < digits; digit += 32) {
    next[digit] = moves ? p.places[digit * p.warps + warp] : 0;
  }
  __syncwarp();

  const u64 share = (p.count / p.warps / 32 + 1) * 32;
  const u64 end = least<u64>((warp + 1) * share, p.count);
  for (u64 first = warp * share; first < end; first += 32) {
    const bool present = first + lane_id() < end;
    const ListedRow row = present ? p.from[first + lane_id()] : ListedRow{};
    const u32 digit = present ? row.cell >> p.shift & (digits - 1) : digits;
    const u32 peers = __match_any_sync(all_lanes, digit);
    const u32 rank = __popc(peers & lanes_below());
    if (moves && present) p.to[next[digit] + rank] = row;
    __syncwarp();
    if (present && rank == 0) next[digit] += __popc(peers);
    __syncwarp();
  }
  for (u32 digit = lane_id(); !moves && digit < digits; digit += 32) {
    p.places[digit * p.warps + warp] = next[digit];
  }
}

/// One block replaces each count with the sum of those before it.
inline void place_digits(const SortParameters& p) {
  auto* fours = reinterpret_cast<Quad<u32>*>(p.places);
  u32 earlier = 0;
  for (u32 first = 0; first < digits * p.warps / 4; first += blockDim.x) {
    const bool present = first + threadIdx.x < digits * p.warps / 4;
    Quad<u32> four = present ? fours[first + threadIdx.x] : Quad<u32>{};
    const u32 own = four.at[0] + four.at[1] + four.at[2] + four.at[3];
    const u32 in_warp = warp_running_sum(own);
    const Pack<u32, 2> sums = sums_over_warps(from_lane(in_warp, 31));
    u32 place = earlier + sums.at[0] + in_warp;
    for (int k = 3; k >= 0; --k) four.at[k] = place -= four.at[k];
    if (present) fours[first + threadIdx.x] = four;
    earlier += sums.at[1];
  }
}

}  // namespace kleene::device
