// Push over lanes: each slot that changed offers its whole row along its arcs. The rows are cut
// into chunks first, and the groups share those after a barrier.
#pragma once

#include "backend/cuda/kernels/lanes/starting_line.cuh"

namespace kleene::device::lanes {

/// The list has room for every row, since a slot is active at most once in a round.
template <class V>
void list_active_rows(const Search<V>& search) {
  const Arcs<V> arcs(search.p.push);
  search.for_each_set(search.active(), [&](u32 slot) {
    if constexpr (V::bits) {
      if (search.round().holding && slot != no_node && !hold_slot(search, slot)) slot = no_node;
    }
    search.chunk_list().add(slot, slot == no_node ? ArcRange<V>{} : arcs.row(search.node_of(slot)));
  });
}

/// Offers a row along one arc that a restriction or a pattern may have a say in.
template <class V>
void push_filtered(const Search<V>& search, u32 slot, Part<V> offer, u32 head, u32 code,
                   ThreadCounts<V>& counts) {
  const Filter filter = search.filter();
  if (const u32 node_row = filter.node_row(head); node_row != Filter::absent) {
    offer = search.without(search.without(offer, node_row),
                           filter.cut_row(search.node_of(slot), head, code));
  }
  offer = search.without(offer, filter.label_row(code));
  for (u64 states = V::patterned ? filter.states_after(search.state_of(slot), code) : 1;
       states != 0;) {
    const u32 next = search.slot_of(pop_lowest(states), head);
    share_gain(search, next, offer.gain(search.held(next)->wanted(search.gate())), counts);
  }
}

template <class V>
void push_chunks(const Search<V>& search) {
  const Arcs<V> arcs(search.p.push);
  const Filter filter = search.filter();
  const Part<V> gate = search.gate();
  ThreadCounts<V> counts;
  search.for_each_chunk([&](u32 slot, ArcRange<V> range) {
    const Part<V> row = search.held(slot)->gain(gate);
    if (row.is_nothing()) return;
    for (; !range.empty(); range.advance()) {
      FourArcs<V> four = arcs.front(range);
      if constexpr (V::restricted) {
        u32 filtered = 0;
        for (u32 k = 0; k < 4; ++k) {
          const u32 head = four.nodes.at[k];
          filtered |= u32{head != no_node && (V::patterned || filter.may_have_row(head))} << k;
        }
        for (u32 rest = filtered; rest != 0; rest &= rest - 1) {
          const u32 k = __ffs(rest) - 1;
          push_filtered(search, slot, search.extend(row, four.weights.pick(k), four.codes.pick(k)),
                        four.nodes.pick(k), four.codes.pick(k), counts);
        }
        for (u32 k = 0; k < 4; ++k) {
          if (filtered >> k & 1) four.nodes.at[k] = no_node;
        }
      }
      Part<V> held[4] = {};
      for (u32 k = 0; k < 4; ++k) {
        if (four.nodes.at[k] != no_node) held[k] = *search.held(four.nodes.at[k]);
      }
      for (u32 k = 0; k < 4; ++k) {
        if (four.nodes.at[k] == no_node) continue;
        Part<V> gain =
            search.extend(row, four.weights.at[k], four.codes.at[k]).gain(held[k].wanted(gate));
        if (V::restricted) gain = search.without(gain, filter.label_row(four.codes.at[k]));
        share_gain(search, four.nodes.at[k], gain, counts);
      }
    }
  });
  counts.add_to(search.shared.counts);
}

}  // namespace kleene::device::lanes
