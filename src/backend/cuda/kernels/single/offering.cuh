// The inner step of a push: offering one slot's value to the heads of four of its arcs.
#pragma once

#include "backend/cuda/kernels/single/frontier.cuh"

namespace kleene::device::single {

/// Its calls are made by whole warps.
template <class V>
class Offering {
 public:
  using Value = typename V::Value;
  using Team = typename V::Team;
  using Slots = Pack<u32, 4>;
  using Offers = Pack<Value, 4>;

  explicit Offering(const Search<V>& search)
      : search_(search),
        arcs_(search.p.push),
        cells_(search),
        next_(search, search.round().topology == Topology::hybrid) {}

  Progress<V> seed() {
    const u32 query = search_.round().query;
    const u32 end = search_.first_seed(query + 1);
    for (u32 first = search_.first_seed(query) + Team::warp() * 32; first < end;
         first += Team::threads()) {
      const u32 node = first + lane_id() < end ? search_.seed(first + lane_id()) : no_node;
      for (u64 states = search_.start_states(); states != 0;) {
        const u32 state = pop_lowest(states);
        const u32 slot = node == no_node ? no_node : search_.slot_of(state, node);
        next_.template add<1>({slot}, {slot == no_node ? 0 : plant(slot, first + lane_id())});
      }
    }
    return progress();
  }

  /// The last phase of a round that `only_marks`.
  Progress<V> claim_marked() {
    u32* marks = search_.pending_bitmap(search_.round().number + 1);
    u32* seen = search_.seen_bitmap(search_.round().seen_side);
    Team::for_each_word(search_.words(), [&](u32 word) {
      u32 fresh = word < search_.words() ? marks[word] : 0;
      if (fresh != 0) {
        const u32 before = seen[word];
        seen[word] = before | fresh;
        marks[word] = fresh &= ~before;
        next_.counts().note_pending(__popc(fresh), 0);
        next_.counts().flags |= marked;
      }
      const BitDealer dealer(fresh, word * 32);
#pragma unroll 1
      for (u32 rank = 0, total = dealer.total(); rank < total; rank += 32) {
        const u32 slot = dealer.deal(rank + lane_id());
        if (slot != no_node) cells_.record(slot, search_.round().level + 1);
      }
      if (fresh & 1) sample_degree(word * 32, 32);
    });
    return progress();
  }

 protected:
  template <bool chunk>
  void offer_along(u32 slot, Value value, const FourArcs<V>& arcs) requires(!V::cells) {
    Offers offers;
    Slots heads = arcs.nodes;
    for (u32 k = 0; k < 4; ++k) {
      // Rules may read a table or have a fault, so they run on real arcs only.
      offers.at[k] = V::rules && heads.at[k] == no_node
                         ? V::Program::unreached
                         : extend<V>(search_, search_.round().query, value, arcs.weights.at[k],
                                     arcs.codes.at[k]);
      if (!cells_.within_limit(offers.at[k])) heads.at[k] = no_node;
    }
    const auto admitted = [&](u32 places) {
      if constexpr (!V::restricted) return places;
      return search_.admitted(places, quad_of(search_.node_of(slot)), heads, arcs.codes);
    };
    if constexpr (!V::patterned) {
      offer_to<chunk>(heads, offers, admitted);
    } else {
      const u32 state = search_.state_of(slot);
      u64 states[4];
      for (u32 k = 0; k < 4; ++k) {
        states[k] =
            heads.at[k] == no_node ? 0 : search_.filter().states_after(state, arcs.codes.at[k]);
      }
      while (warp_any((states[0] | states[1] | states[2] | states[3]) != 0)) {
        Slots slots;
        for (u32 k = 0; k < 4; ++k) {
          slots.at[k] =
              states[k] == 0 ? no_node : search_.slot_of(pop_lowest(states[k]), heads.at[k]);
        }
        offer_to<chunk>(slots, offers, admitted);
      }
    }
  }

  /// One arc at a time, since a cell may take many registers.
  template <bool chunk>
  void offer_along(u32 slot, Value, const FourArcs<V>& arcs) requires V::cells {
    const StateCells<V> cells(search_);
    u32 places = 0;
    for (u32 k = 0; k < 4; ++k) places |= u32{arcs.nodes.at[k] != no_node} << k;
    if (V::restricted && places != 0) {
      places = search_.admitted(places, quad_of(search_.node_of(slot)), arcs.nodes, arcs.codes);
    }
    i64 source[V::Program::states];
    if (places != 0) cells.load(slot, source);
#pragma unroll 1
    for (; warp_any(places != 0); places &= places - 1) {
      const u32 k = __ffs(places) - 1;
      const u32 code = arcs.codes.pick(k);
      Transfer<V> offer;
      u64 states = 0;
      if (places != 0) {
        offer = {search_, search_.round().query, source, arcs.weights.pick(k), code};
        states = V::patterned ? search_.filter().states_after(search_.state_of(slot), code) : 1;
        if (!offer.fired()) states = 0;
      }
      while (warp_any(states != 0)) {
        const u32 head =
            states == 0 ? no_node : search_.slot_of(pop_lowest(states), arcs.nodes.pick(k));
        const Value key = head == no_node ? V::Program::unreached : cells.join(head, offer.words);
        const bool changed = key != V::Program::unreached;
        if (!chunk && changed && next_.in_wave()) next_.wave_counts().progressed = 1;
        next_.template add<1>({changed ? head : no_node}, {key});
      }
    }
  }

  Progress<V> progress() { return {next_.counts(), cells_.claims()}; }

  const Search<V>& search_;
  Arcs<V, Reuse::likely, Reuse::unlikely> arcs_;
  Cells<V> cells_;
  NextFrontier<V> next_;

 private:
  /// Gives a slot what a seed starts with, and returns its value.
  Value plant(u32 slot, u32 seed) {
    if constexpr (V::cells) {
      return StateCells<V>(search_).join(slot, seed_words<V>(search_, seed));
    } else {
      const Value value = seed_value<V>(search_, seed);
      cells_.attempt(slot, value);
      cells_.record(slot, value);
      return value;
    }
  }

  /// `admitted` narrows a set of the four places to those that the filter lets through.
  template <bool chunk, class Admitted>
  void offer_to(Slots slots, const Offers& offers, Admitted admitted) {
    const bool only_marks = search_.only_marks();
    // A load is cheaper than an atomic, but a wave is bound by latency and cannot wait for both.
    const bool looks_first = !(only_marks || (!chunk && next_.in_wave()));
    if (V::restricted || looks_first) {
      u32 promising = 0;
      for (u32 k = 0; k < 4; ++k) {
        promising |= u32{slots.at[k] != no_node &&
                         (!looks_first || cells_.could_improve(slots.at[k], offers.at[k]))}
                     << k;
      }
      promising = admitted(promising);
      for (u32 k = 0; k < 4; ++k) {
        if ((promising >> k & 1) == 0) slots.at[k] = no_node;
      }
    }

    if (only_marks) {
      for (const u32 slot : slots.at) {
        if (slot != no_node) set_bit(search_.pending_bitmap(search_.round().number + 1), slot);
      }
      return;
    }
    if (chunk && !V::bits && next_.is_bitmap()) {
      // Marking a slot twice does no harm, so nobody waits to hear who won.
      for (u32 k = 0; k < 4; ++k) {
        if (slots.at[k] != no_node) cells_.attempt(slots.at[k], offers.at[k]);
      }
    } else {
      Value before[4] = {};
      for (u32 k = 0; k < 4; ++k) {
        if (slots.at[k] == no_node) continue;
        before[k] = cells_.attempt(slots.at[k], offers.at[k]);
        if (!chunk && next_.in_wave())
          prefetch_to_l2(arcs_.head_address(search_.node_of(slots.at[k])));
      }
      bool progressed = false;
      for (u32 k = 0; k < 4; ++k) {
        if (slots.at[k] != no_node && cells_.succeeded(before[k], slots.at[k], offers.at[k])) {
          cells_.record(slots.at[k], offers.at[k]);
          if (chunk && V::bits) sample_degree(slots.at[k], 8);
          progressed = true;
        } else {
          slots.at[k] = no_node;
        }
      }
      if (!chunk && progressed && next_.in_wave()) next_.wave_counts().progressed = 1;
    }
    next_.add(slots, offers);
  }

  /// A few hubs can make a small frontier worth a pull. A sample tells, at a fraction of the loads.
  void sample_degree(u32 slot, u32 one_in) {
    if (slot % one_in != 0) return;
    const ArcRange<V> row = arcs_.row(search_.node_of(slot));
    next_.counts().pending_arcs += (row.end - row.begin) * one_in;
  }
};

}  // namespace kleene::device::single
