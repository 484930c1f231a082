// Pull: each slot that can still change takes the best that its in-neighbours offer.
//
// Dense pull tries every row's head first, which in a large frontier settles most slots with one
// coalesced load. The rest are dealt out again and walk on; what remains of long rows is shared out
// as chunks after a barrier. Block-dense pull sends all of a row past its head to the chunks.
// A bit search reads one `seen` bitmap and writes the other, so a round cannot see its own finds.
#pragma once

#include "backend/cuda/kernels/single/frontier.cuh"

namespace kleene::device::single {

template <class V>
class Pull {
 public:
  using Value = typename V::Value;
  static constexpr Value unreached = V::Program::unreached;

  explicit Pull(const Search<V>& search)
      : search_(search), arcs_(search.p.pull), cells_(search), next_(search, true) {}

  Progress<V> scan_slots() {
    const auto& round = search_.round();
    V::Team::for_each_word(search_.words(), [&](u32 word) {
      u32 open = 0;
      if (word < search_.words()) {
        if (round.in_bitmap) search_.pending_bitmap(round.number)[word] = 0;
        open = linked_bits(word);
        if constexpr (V::bits) {
          const u32 seen = search_.seen_bitmap(round.seen_side)[word];
          next_seen()[word] = seen;
          open &= ~seen;
        }
      }
      if (!warp_any(open != 0)) return;
      floor_ = unreached;
      const Finds by_head = try_each(open, word, [&](u32 slot) { return try_head(slot); });
      const Finds by_rest =
          try_each(by_head.unfinished, word, [&](u32 slot) { return try_rest(slot); });
      const u32 improved = by_head.improved | by_rest.improved;
      if (V::bits && improved != 0) atomicOr(next_seen() + word, improved);
      next_.add_word(word, improved, floor_);
    });
    if (threadIdx.x == 0) search_.shared.counts.steps = 1;
    return progress();
  }

  Progress<V> scan_chunks() {
    const u32 count = search_.round().chunks;
    for_each_group<V>(count, [&](u32 index) {
      if (index >= count) return;
      const SlotArcs<V> chunk = search_.chunk_list().at(index);
      const u32 slot = chunk.slot;
      if (V::bits && test_bit(next_seen(), slot)) return;
      Value best = unreached;
#pragma unroll 1
      for (auto range = own_part(chunk.range); !range.empty(); range.advance(group_threads)) {
        best = least(best, best_offer(slot, arcs_.front(range)));
      }
      if (best == unreached) return;
      if constexpr (V::bits) {
        if (!cells_.succeeded(set_bit(next_seen(), slot), slot, best)) return;
        cells_.record(slot, best);
      } else if (!cells_.could_improve(slot, best) ||
                 !cells_.succeeded(cells_.attempt(slot, best), slot, best)) {
        return;
      }
      next_.add_word(slot / 32, bit_of(slot), best);
    });
    return progress();
  }

 private:
  /// For one slot, flags; for a word of slots, bits.
  struct Finds {
    u32 improved = 0;
    u32 unfinished = 0;
  };

  u32* next_seen() const { return search_.seen_bitmap(search_.round().seen_side + 1); }

  u32 linked_bits(u32 word) const {
    if ((search_.entered_states() >> search_.state_of(word * 32) & 1) == 0) return 0;
    const u32 first = search_.node_of(word * 32);
    const u32 count = search_.p.linked_count - least(first, search_.p.linked_count);
    return count >= 32 ? ~0U : (1U << count) - 1;
  }

  template <class Attempt>
  Finds try_each(u32 bits, u32 word, Attempt attempt) {
    const BitDealer dealer(bits, word * 32);
    Finds ranks;
#pragma unroll 1
    for (u32 rank = 0, total = dealer.total(); rank < total; rank += 32) {
      const Finds finds = attempt(dealer.deal(rank + lane_id()));

      ranks.improved |= dealer.own_ranks(rank, finds.improved);
      ranks.unfinished |= dealer.own_ranks(rank, finds.unfinished);
    }
    // A word's slots were improved by other lanes, which know the values.
    if constexpr (!V::bits) floor_ = key_of_rank<Value>(warp_max(rank_of(floor_)));
    return {dealer.bits_of(ranks.improved), dealer.bits_of(ranks.unfinished)};
  }

  Finds try_head(u32 slot) {
    if (slot == no_node || (!V::bits && cells_.is_settled(slot))) return {};
    FourArcs<V> head = arcs_.head(search_.node_of(slot));
    const bool more = head.take_more_mark();
    next_.counts().note_expanded(head_arcs);
    const bool improved = take(slot, best_offer(slot, head));
    return {improved, more && !(V::bits && improved)};
  }

  /// Called by whole warps.
  Finds try_rest(u32 slot) {
    constexpr u32 patience = 64;
    ArcRange<V> row;
    if (slot != no_node) {
      row = arcs_.row(search_.node_of(slot));
      row.begin += head_arcs;
    }
    const u32 own_arcs = search_.round().topology == Topology::dense ? patience : 0;
    ArcRange<V> part = {row.begin, least<typename V::Offset>(row.end, row.begin + own_arcs)};
    row.begin = part.end;
    Value best = unreached;
#pragma unroll 1
    for (u32 turn = 0; turn < 2; ++turn) {
#pragma unroll 1
      for (; !part.empty() && !(V::bits && best != unreached); part.advance()) {
        best = least(best, best_offer(slot, arcs_.front(part)));
      }
      if (turn == 0) {
        part = search_.chunk_list().add(slot, V::bits && best != unreached ? ArcRange<V>{} : row);
      }
    }
    return {slot != no_node && take(slot, best), 0};
  }

  /// No other thread writes this slot before the barrier.
  bool take(u32 slot, Value best) {
    if (best == unreached) return false;
    if constexpr (V::bits) {
      cells_.record(slot, best);
    } else {
      if (!cells_.succeeded(cells_.attempt(slot, best), slot, best)) return false;
      floor_ = least(floor_, best);
    }
    return true;
  }

  Value best_offer(u32 slot, const FourArcs<V>& arcs) const {
    Pack<Value, 4> offers;
    for (u32 k = 0; k < 4; ++k) {
      offers.at[k] = arcs.nodes.at[k] == no_node
                         ? unreached
                         : value_behind(slot, arcs.nodes.at[k], arcs.codes.at[k]);
    }
    u32 reached = 0;
    for (u32 k = 0; k < 4; ++k) reached |= u32{offers.at[k] != unreached} << k;
    if (V::restricted && reached != 0) {
      reached = search_.admitted(reached, arcs.nodes, quad_of(search_.node_of(slot)), arcs.codes);
    }
    Value best = unreached;
    for (u32 k = 0; k < 4; ++k) {
      if (reached >> k & 1)
        best = least(best, V::Program::extend(offers.at[k], arcs.weights.at[k]));
    }
    return cells_.within_limit(best) ? best : unreached;
  }

  /// The best value of `tail` among the states from which this arc leads to `slot`.
  Value value_behind(u32 slot, u32 tail, u32 code) const {
    if constexpr (!V::patterned) return cells_.pulled_value(tail);
    Value best = unreached;
    for (u64 states = search_.filter().states_before(search_.state_of(slot), code); states != 0;) {
      best = least(best, cells_.pulled_value(search_.slot_of(pop_lowest(states), tail)));
    }
    return best;
  }

  Progress<V> progress() { return {next_.counts(), cells_.claims()}; }

  const Search<V>& search_;
  Arcs<V, Reuse::unlikely, Reuse::unlikely> arcs_;
  Cells<V> cells_;
  NextFrontier<V> next_;
  Value floor_ = unreached;
};

}  // namespace kleene::device::single
