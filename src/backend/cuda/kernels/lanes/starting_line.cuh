// Bit lanes wait for each other before they spread, for the reason in portable/starting_line.hpp.
//
// A waiting lane is closed at the gate. Its frontier is not lost, because while any lane waits
// every active slot stays active.
#pragma once

#include "backend/cuda/kernels/lanes/state.cuh"
#include "portable/starting_line.hpp"

namespace kleene::device::lanes {

/// Adds the arcs of the new frontier to each lane's count. Called before the round's commit, which
/// gives each slot to the same block and so cannot have emptied its fresh row yet.
template <class V>
void weigh_lanes(const Search<V>& search) {
  const Parameters& p = search.p;
  u32* arcs = search.shared.totals.arcs;
  search.for_each_set(search.changed(), [&](u32 slot) {
    if (slot == no_node) return;
    const ArcRange<V> row = Arcs<V>(p.push).row(search.node_of(slot));
    const u32 degree = least<u64>(row.end - row.begin, p.ready_arcs + 1);
    const u32* fresh =
        search.template memory<u32>(p.workspace.fresh_rows) + u64{slot} * (p.width / 32);
    for (u32 word = 0; word < p.width / 32; ++word) {
      for (u32 rest = fresh[word]; rest != 0; rest &= rest - 1) {
        atomicAdd(arcs + word * 32 + __ffs(rest) - 1, degree);
      }
    }
  });
  __syncthreads();
  if (arcs[threadIdx.x] != 0) atomicAdd(p.commons->lane_arcs + threadIdx.x, arcs[threadIdx.x]);
  arcs[threadIdx.x] = 0;
}

/// Called by whole blocks, a thread for each lane. Returns whether this lane goes in the next
/// round.
template <class V>
bool passes_the_line(const Search<V>& search, bool open) {
  auto& round = search.shared.round;
  auto& totals = search.shared.totals;
  const bool ready = open && search.p.commons->lane_arcs[threadIdx.x] > search.p.ready_arcs;
  const bool lining_up = __syncthreads_or(open && !ready) && round.level < most_lining_rounds;
  const bool waits = lining_up && ready;
  const bool holding = __syncthreads_or(waits);
  totals.waited[threadIdx.x] = waits;
  totals.lost_rounds[threadIdx.x] += waits;
  if (threadIdx.x == 0) {
    round.lining_up = lining_up;
    round.holding = holding;
  }
  return open && !waits;
}

/// Keeps an active slot for the lanes that wait. Returns whether any other lane has reached it.
template <class V>
bool hold_slot(const Search<V>& search, u32 slot) {
  set_bit(search.changed(), slot);
  const Part<V>* row = search.held(slot) - search.part_index();
  bool moves = false;
  for (u32 part = 0; part < search.group_size(); ++part) {
    moves |= !row[part].gain(search.shared.gate[part]).is_nothing();
  }
  return moves;
}

}  // namespace kleene::device::lanes
