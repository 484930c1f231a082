// Push over lanes: each slot that changed offers its whole row along its arcs. The rows are cut
// into chunks first, and the groups share those after a barrier.
#pragma once

#include "backend/cuda/kernels/lanes/state.cuh"

namespace kleene::device::lanes {

/// The list has room for every row, since a slot is active at most once in a round.
template <class V>
void list_active_rows(const Search<V>& search) {
  const Arcs<V> arcs(search.p.push);
  search.for_each_set(search.active(), [&](u32 slot) {
    search.chunk_list().add(slot, slot == no_node ? ArcRange<V>{} : arcs.row(search.node_of(slot)));
  });
}

template <class V>
void push_chunks(const Search<V>& search) {
  const Arcs<V> arcs(search.p.push);
  const Part<V> gate = search.gate();
  ThreadCounts<V> counts;
  search.for_each_chunk([&](u32 slot, ArcRange<V> range) {
    const Part<V> row = search.held(slot)->gain(gate);
    if (row.is_nothing()) return;
    for (; !range.empty(); range.advance()) {
      const FourArcs<V> four = arcs.front(range);
      const auto gain_over = [&](u32 k, const Part<V>& held) {
        return row.extend(four.weights.at[k]).gain(held.wanted(gate));
      };
      if constexpr (!V::restricted) {
        Part<V> held[4] = {};
        for (u32 k = 0; k < 4; ++k) {
          if (four.nodes.at[k] != no_node) held[k] = *search.held(four.nodes.at[k]);
        }
        for (u32 k = 0; k < 4; ++k) {
          if (four.nodes.at[k] != no_node)
            share_gain(search, four.nodes.at[k], gain_over(k, held[k]), counts);
        }
      } else {
        const Filter filter = search.filter();
        for (u32 k = 0; k < 4; ++k) {
          const u32 head = four.nodes.at[k];
          const u32 code = four.codes.at[k];
          if (head == no_node) continue;
          for (u64 states = filter.states_after(search.state_of(slot), code); states != 0;) {
            const u32 next = search.slot_of(pop_lowest(states), head);
            const Part<V> gain = gain_over(k, *search.held(next));
            if (gain.is_nothing()) continue;
            share_gain(
                search, next,
                search.admitted(gain, search.node_of(slot), head, code, filter.node_row(head)),
                counts);
          }
        }
      }
    }
  });
  counts.add_to(search.shared.counts);
}

}  // namespace kleene::device::lanes
