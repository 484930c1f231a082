// The slots that a block's search has queued, for as long as they are few. Reading out and clearing
// only these makes a short search cost what it touches, not what the graph holds.
#pragma once

#include "backend/cuda/kernels/single/state.cuh"

namespace kleene::device::single {

/// The grid has none: it runs few queries, and clears a large graph in microseconds.
template <class V>
class Trail {
 public:
  explicit Trail(const Search<V>& search) : search_(search), length_(search.shared.trail_length) {}

  bool is_whole() const { return !V::whole_grid && length_ <= search_.p.trail_capacity; }

  /// One thread calls these, inside a meeting.
  void begin() const { length_ = 0; }
  void lose() const { length_ = 1U << 31; }

  /// Places with `no_node` are skipped.
  template <u32 count>
  void add(const Pack<u32, count>& found) const {
    if (!is_whole()) return;
#pragma unroll 1
    for (u32 k = 0; k < count; ++k) {
      if (found.pick(k) == no_node) continue;
      const u32 place = atomicAdd(&length_, 1);
      if (place < search_.p.trail_capacity) slots()[place] = found.pick(k);
    }
  }

  /// Once converged, by the whole block. A slot that was queued again stays only once.
  Visited without_repeats() const {
    u32* marks = search_.pending_bitmap(0);
    for_each([&](u32 slot) { marks[slot / 32] = 0; });
    __syncthreads();
    for_each([&](u32& slot) {
      if (set_bit(marks, slot) & bit_of(slot)) slot = no_node;
    });
    __syncthreads();
    return {slots(), length_};
  }

  /// By the whole block. Any bit that is set belongs to the trail, so whole words can go.
  void wipe() const {
    for_each([&](u32 slot) {
      search_.pending_bitmap(0)[slot / 32] = search_.pending_bitmap(1)[slot / 32] = 0;
      if constexpr (V::bits) {
        search_.seen_bitmap(0)[slot / 32] = 0;
      } else {
        search_.values()[slot] = V::Program::unreached;
      }
      if constexpr (V::cells) StateCells<V>(search_).clear(slot);
    });
  }

 private:
  u32* slots() const { return search_.template memory<u32>(search_.p.workspace.trail); }

  template <class Visit>
  void for_each(Visit visit) const {
#pragma unroll 1
    for (u32 place = threadIdx.x; place < length_; place += blockDim.x) {
      if (slots()[place] != no_node) visit(slots()[place]);
    }
  }

  const Search<V>& search_;
  u32& length_;
};

}  // namespace kleene::device::single
