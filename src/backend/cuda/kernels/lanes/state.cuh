// What the grid keeps while it works on `width` queries as the lanes of one traversal.
//
// Each slot has a row of lanes, up to 128 bytes, and a group of threads handles a row, a `Part`
// each. Values are lowered in place. New bits gather in a second row until the round is committed,
// which keeps the rounds in step, so that a lane's hops are the rounds that it has taken part in.
#pragma once

#include "backend/cuda/kernels/harvest.cuh"
#include "backend/cuda/kernels/lanes/words.cuh"
#include "backend/cuda/kernels/logbook.cuh"

namespace kleene::device::lanes {

template <class Value>
struct Round {
  u32 first_query;
  bool running;
  /// Counts up through all traversals of a launch, and picks the side of each double buffer.
  u32 number;
  /// The hops of what this round finds, but for the rounds that a lane has lost.
  u32 level;
  Topology topology;
  u32 chunks;
  u32 frontier_arcs;
  /// Lanes are still coming to the starting line, and some wait there in this round.
  bool lining_up;
  bool holding;
  /// No value that changed in the last round is lower.
  Value floor;
};

template <class V, bool bits = V::bits>
struct LaneTotals {
  /// This block's finds: in the round being committed, and so far.
  u32 fresh[mask_lanes];
  u32 reached[mask_lanes];
  u32 deepest[mask_lanes];
  u64 hops[mask_lanes];
  /// Lanes that found anything in this round, and those with a target still unreached.
  u32 live[mask_words];
  u32 unfinished[mask_words];
  /// At the starting line: this block's part of a round's arcs, and who has waited.
  u32 arcs[mask_lanes];
  bool waited[mask_lanes];
  u8 lost_rounds[mask_lanes];
};

template <class V>
struct LaneTotals<V, false> {
  SharedTally tallies[max_value_lanes];
  /// The highest value among each lane's targets.
  i64 farthest[max_value_lanes];
};

template <class V>
struct Shared {
  Round<typename V::Value> round;
  RoundCounts counts;
  Logbook<V> logbook;
  Part<V> gate[8];
  LaneTotals<V> totals;
};

template <class V>
struct Search : Launch<V> {
  using Launch<V>::p;

  Shared<V>& shared;

  const auto& round() const { return shared.round; }

  u32 level_of(u32 lane) const { return round().level - shared.totals.lost_rounds[lane]; }

  u32 group_size() const { return p.width / Part<V>::lanes; }
  u32 groups_in_warp() const { return 32 / group_size(); }
  u32 group_in_warp() const { return lane_id() / group_size(); }
  u32 part_index() const { return threadIdx.x & (group_size() - 1); }

  /// Called by whole warps.
  bool group_any(bool condition) const {
    return (warp_ballot(condition) >> (lane_id() - part_index()) & ((1U << group_size()) - 1)) != 0;
  }

  Part<V>* held(u32 slot) const { return part_at(p.workspace.values, slot); }
  /// Where gains go.
  Part<V>* fresh(u32 slot) const {
    return V::bits ? part_at(p.workspace.fresh_rows, slot) : held(slot);
  }
  Part<V> gate() const { return shared.gate[part_index()]; }

  /// The slots that changed in the last round, and in this one.
  u32* active() const { return this->pending_bitmap(round().number); }
  u32* changed() const { return this->pending_bitmap(round().number + 1); }

  ChunkList<V> chunk_list() const {
    return {this->template memory<Chunk>(p.workspace.chunks),
            &p.commons->rounds[round().number % 3].chunks, p.chunk_capacity};
  }

  /// What a row offers along an arc. Rules run for each lane, with the words of its query.
  Part<V> extend(Part<V> part, typename V::Weight weight, u32 code) const {
    if constexpr (V::rules) {
      for (u32 k = 0; k < Part<V>::lanes; ++k) {
        if (part.at[k] == V::Program::unreached) continue;
        const u32 query = round().first_query + part_index() * Part<V>::lanes + k;
        part.at[k] =
            device::extend<V>(*this, least(query, p.query_count - 1), part.at[k], weight, code);
      }
      return part;
    } else {
      return part.extend(weight);
    }
  }

  /// Drops the lanes that a filter row bars.
  Part<V> without(const Part<V>& part, u32 row) const {
    if (row == 0) return part;
    return part.without(this->filter().row(row),
                        round().first_query % mask_lanes + part_index() * Part<V>::lanes);
  }

  /// Calls `visit(slot, range)` for each chunk, in all threads of one group.
  template <class Visit>
  void for_each_chunk(Visit visit) const {
    const auto list = chunk_list();
    const u32 count = round().chunks;
    for (u32 index = V::Team::warp() * groups_in_warp() + group_in_warp(); index < count;
         index += V::Team::warps() * groups_in_warp()) {
      const SlotArcs<V> chunk = list.at(index);
      visit(chunk.slot, chunk.range);
    }
  }

  /// Calls `visit(slot)` in whole warps, with a set slot or `no_node` in each lane.
  template <class Visit>
  void for_each_set(const u32* bitmap, Visit visit) const {
    V::Team::for_each_word(this->words(), [&](u32 word) {
      const u32 bits = word < this->words() ? bitmap[word] : 0;
      if (!warp_any(bits != 0)) return;
      const BitDealer dealer(bits, word * 32);
      for (u32 rank = 0, total = dealer.total(); rank < total; rank += 32) {
        visit(dealer.deal(rank + lane_id()));
      }
    });
  }

 private:
  Part<V>* part_at(u64 offset, u32 slot) const {
    return this->template memory<Part<V>>(offset) + (u64{slot} * group_size() + part_index());
  }
};

/// Joins a gain into a slot that other threads may be improving too.
template <class V>
void share_gain(const Search<V>& search, u32 slot, const Part<V>& gain, ThreadCounts<V>& counts) {
  if (gain.is_nothing()) return;
  gain.merge_into(search.fresh(slot));
  if ((__ldcg(search.changed() + slot / 32) & bit_of(slot)) == 0) set_bit(search.changed(), slot);
  if constexpr (!V::bits) counts.note_pending(0, gain.lowest_lane());
}

}  // namespace kleene::device::lanes
