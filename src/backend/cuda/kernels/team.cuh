// The threads that share one traversal: the whole grid, or one block.
#pragma once

#include "backend/cuda/kernels/memory.cuh"
#include "backend/cuda/kernels/ptx.cuh"
#include "backend/cuda/kernels/warp.cuh"

namespace kleene::device {

/// One thread of each block calls it. The arrivals add up to 2^31, so the top bit flips on the last
/// one and the word needs no reset. Only a cooperative launch has all blocks running at once.
inline void grid_barrier(u32* word) {
  const u32 before = add_release(word, blockIdx.x == 0 ? 0x8000'0000U - (gridDim.x - 1) : 1);
  while (((before ^ load_acquire(word)) >> 31) == 0) {
  }
}

template <bool whole_grid>
struct Team {
  static u32 index() { return whole_grid ? 0 : blockIdx.x; }
  static u32 blocks() { return whole_grid ? gridDim.x : 1; }
  static u32 block() { return whole_grid ? blockIdx.x : 0; }
  static u32 threads() { return blocks() * blockDim.x; }
  static u32 thread() { return block() * blockDim.x + threadIdx.x; }
  static u32 warps() { return threads() / 32; }
  /// Consecutive warps are in different blocks, so a little work still spreads over the chip.
  static u32 warp() { return threadIdx.x / 32 * blocks() + block(); }

  /// A barrier for the team. One thread of each block runs `before` once its block has arrived, and
  /// `after` once all have. Counters are thus published and read once a block, not once a thread.
  template <class Before, class After>
  static void meet(u32* barrier, Before before, After after) {
    __syncthreads();
    if (threadIdx.x == 0) {
      before();
      if constexpr (whole_grid) grid_barrier(barrier);
      after();
    }
    __syncthreads();
  }

  static void meet(u32* barrier) {
    const auto nothing = [] {};
    meet(barrier, nothing, nothing);
  }

  /// `count` is a multiple of what a quad holds.
  template <class T>
  static void fill(T* items, u64 count, T value) {
    auto* quads = reinterpret_cast<Quad<T>*>(items);
#pragma unroll 1
    for (u64 i = thread(); i < count * sizeof(T) / 16; i += threads()) quads[i] = quad_of(value);
  }

  /// Calls `visit(word)` in whole warps; words past `count` must be ignored. A warp's words lie far
  /// apart, so that no warp gets all the hubs of a graph in degree order.
  template <class Visit>
  static void for_each_word(u32 count, Visit visit) {
#pragma unroll 1
    for (u32 first = warp(); first < count; first += threads()) visit(first + lane_id() * warps());
  }
};

}  // namespace kleene::device
