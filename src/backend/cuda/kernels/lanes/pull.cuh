// Pull over lanes: each slot joins the rows of its in-neighbours, so one 128-byte gather serves all
// the queries. Dense pull skips neighbours that did not change; block-dense pull does not ask.
// A group walks the start of a row itself, and the rest is shared out as chunks after a barrier.
#pragma once

#include "backend/cuda/kernels/lanes/state.cuh"

namespace kleene::device::lanes {

template <class V>
class Pull {
 public:
  explicit Pull(const Search<V>& search)
      : search_(search),
        arcs_(search.p.pull),
        active_(search.round().topology == Topology::dense ? search.active() : nullptr) {}

  void scan_slots() {
    const Parameters& p = search_.p;
    const u32 per_warp = search_.groups_in_warp();
    for (u64 states = search_.entered_states(); states != 0;) {
      const u32 state = pop_lowest(states);
      for (u32 first = V::Team::warp() * per_warp; first < p.linked_count;
           first += V::Team::warps() * per_warp) {
        const u32 node = first + search_.group_in_warp();
        scan_slot(node < p.linked_count ? search_.slot_of(state, node) : no_node, node);
      }
    }
    counts_.add_to(search_.shared.counts);
  }

  void scan_chunks() {
    search_.for_each_chunk([&](u32 slot, ArcRange<V> range) {
      // A hub's other chunks are at work too: what they have found need not be looked for or
      // written.
      const auto still = [&](const Part<V>& wanted) {
        return load_latest(search_.fresh(slot)).wanted(wanted);
      };
      Part<V> wanted = still(V::bits ? search_.held(slot)->wanted(search_.gate()) : search_.gate());
      const Part<V> gain = gather(slot, range, wanted);
      if (!gain.is_nothing()) share_gain(search_, slot, gain.gain(still(wanted)), counts_);
    });
    counts_.add_to(search_.shared.counts);
  }

 private:
  /// Called by whole warps.
  void scan_slot(u32 slot, u32 node) {
    ArcRange<V> rest;
    Part<V> gain = Part<V>::nothing();
    bool wants_more = false;
    if (slot != no_node) {
      const Part<V> held = *search_.held(slot);
      rest = arcs_.row(node);
      const ArcRange<V> start = {
          rest.begin, least<typename V::Offset>(rest.end, rest.begin / 4 * 4 + chunk_arcs)};
      rest.begin = start.end;
      Part<V> wanted = held.wanted(search_.gate());
      gain = gather(slot, start, wanted);
      wants_more = !V::bits || !gain.wanted(wanted).is_nothing();
      // No other thread writes this part before the barrier.
      if (!gain.is_nothing()) {
        *search_.fresh(slot) = V::bits ? gain : held.join(gain);
        if constexpr (!V::bits) counts_.note_pending(0, gain.lowest_lane());
      }
    }
    const bool leads = search_.part_index() == 0;
    if (search_.group_any(!gain.is_nothing()) && leads) set_bit(search_.changed(), slot);
    search_.chunk_list().add(slot, search_.group_any(wants_more) && leads ? rest : ArcRange<V>{});
  }

  /// For bits, narrows `wanted` to the lanes that may enter the slot.
  Part<V> gather(u32 slot, ArcRange<V> range, Part<V>& wanted) const {
    const Filter filter = search_.filter();
    const u32 head = search_.node_of(slot);
    const u32 node_row = V::restricted ? filter.node_row(head) : Filter::absent;
    if (V::bits && node_row != Filter::absent) wanted = search_.without(wanted, node_row);
    Part<V> offer = Part<V>::nothing();
    for (; !range.empty(); range.advance()) {
      if (V::bits && offer.wanted(wanted).is_nothing()) break;
      FourArcs<V> four = arcs_.front(range);
      if constexpr (!V::bits) drop_heavy_arcs(four, wanted);
      Pack<Part<V>, 4> rows = rows_behind(slot, four);
      Part<V> joined = offer;
      for (u32 k = 0; k < 4; ++k) {
        rows.at[k] = search_.extend(rows.at[k], four.weights.at[k], four.codes.at[k]);
        if (V::restricted && filter.index.label_rows != 0) {
          rows.at[k] = search_.without(rows.at[k], filter.label_row(four.codes.at[k]));
        }
        joined = joined.join(rows.at[k]);
      }
      // Only what would be news is worth a search for cuts.
      if (node_row != Filter::absent && !joined.gain(offer.wanted(wanted)).is_nothing()) {
        joined = offer;
#pragma unroll 1
        for (u32 k = 0; k < 4; ++k) {
          const Part<V> news = rows.pick(k).gain(offer.wanted(wanted));
          if (news.is_nothing()) continue;
          joined = joined.join(
              search_.without(news, filter.cut_row(four.nodes.pick(k), head, four.codes.pick(k))));
        }
      }
      offer = joined;
    }
    if (!V::bits && node_row != Filter::absent) offer = search_.without(offer, node_row);
    return offer.gain(wanted);
  }

  /// An arc is no use if even the lowest value that changed would arrive too high for every lane.
  void drop_heavy_arcs(FourArcs<V>& four, const Part<V>& wanted) const {
    const auto floor = search_.round().floor;
    for (u32 k = 0; k < 4; ++k) {
      bool heavy = false;
      if constexpr (!V::rules) {
        heavy = V::Program::extend(floor, four.weights.at[k]) >= wanted.highest_lane();
      } else if (!V::Program::may_fault && four.nodes.at[k] != no_node) {
        // Where a fault is possible, it must be met even on an arc that is no use.
        heavy = search_.extend({quad_of(floor)}, four.weights.at[k], four.codes.at[k])
                    .gain(wanted)
                    .is_nothing();
      }
      if (heavy) four.nodes.at[k] = no_node;
    }
  }

  bool is_active(u32 slot) const { return active_ == nullptr || test_bit(active_, slot); }

  /// For each arc, the join of its tail's rows in the states from which it leads to `slot`.
  Pack<Part<V>, 4> rows_behind(u32 slot, const FourArcs<V>& four) const {
    Pack<Part<V>, 4> rows;
    if constexpr (!V::patterned) {
      bool changed[4];
      for (u32 k = 0; k < 4; ++k) {
        changed[k] = four.nodes.at[k] != no_node && is_active(four.nodes.at[k]);
      }
      for (u32 k = 0; k < 4; ++k) {
        rows.at[k] = changed[k] ? *search_.held(four.nodes.at[k]) : Part<V>::nothing();
      }
      return rows;
    }
    const u32 state = search_.state_of(slot);
    for (u32 k = 0; k < 4; ++k) {
      rows.at[k] = Part<V>::nothing();
      if (four.nodes.at[k] == no_node) continue;
      for (u64 states = search_.filter().states_before(state, four.codes.at[k]); states != 0;) {
        const u32 before = search_.slot_of(pop_lowest(states), four.nodes.at[k]);
        if (is_active(before)) rows.at[k] = rows.at[k].join(*search_.held(before));
      }
    }
    return rows;
  }

  const Search<V>& search_;
  Arcs<V> arcs_;
  const u32* active_;
  ThreadCounts<V> counts_;
};

}  // namespace kleene::device::lanes
