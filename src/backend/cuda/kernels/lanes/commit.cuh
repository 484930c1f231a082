// The end of a round over lanes: the slots that changed become the frontier, and new bits are moved
// into their rows, counted for each query and, if asked for, written out with their hops.
#pragma once

#include "backend/cuda/kernels/lanes/starting_line.cuh"

namespace kleene::device::lanes {

/// Counts the set bits in each position of many words: plane `k` is bit `k` of all 32 counts.
class BitCounts {
 public:
  static constexpr u32 capacity = 255;

  void add(u32 word) {
    for (u32& plane : planes_) {
      const u32 carry = plane & word;
      plane ^= word;
      word = carry;
    }
  }

  void move_into(u32* counts) {
    u32 used = 0;
    for (const u32 plane : planes_) used |= plane;
    // Lanes start at different positions, or all would queue for the same bank of `counts`.
    for (u64 rest = (u64{used} << 32 | used) >> lane_id() & 0xffff'ffff; rest != 0;) {
      const u32 position = (pop_lowest(rest) + lane_id()) % 32;
      u32 count = 0;
      for (u32 k = 0; k < 8; ++k) count |= (planes_[k] >> position & 1) << k;
      atomicAdd(counts + position, count);
    }
    *this = {};
  }

 private:
  u32 planes_[8] = {};
};

/// Here a thread takes one word of a row, always the same one, so it counts for just 32 queries.
template <class V>
class BitCommit {
 public:
  explicit BitCommit(const Search<V>& search)
      : search_(search),
        p_(search.p),
        row_words_(p_.width / 32),
        word_(threadIdx.x & (row_words_ - 1)) {}

  /// Called by whole warps, with a slot or `no_node` in each lane.
  void commit(u32 dealt) {
    constexpr u32 in_flight = 4;
    auto* held_rows = search_.template memory<u32>(p_.workspace.values);
    auto* fresh_rows = search_.template memory<u32>(p_.workspace.fresh_rows);
    if (search_.keeps_rows()) keep_rows(dealt, fresh_rows);
    const u32 rows_at_once = 32 / row_words_;
    const u32 rows = 32 - __clz(warp_ballot(dealt != no_node));
    for (u32 first = 0; first < rows; first += in_flight * rows_at_once) {
      u32 slots[in_flight];
      u32 fresh[in_flight] = {};
      u32 held[in_flight] = {};
      for (u32 k = 0; k < in_flight; ++k) {
        slots[k] = from_lane(dealt, first + k * rows_at_once + lane_id() / row_words_);
        if (slots[k] == no_node) continue;
        fresh[k] = fresh_rows[at(slots[k])];
        held[k] = held_rows[at(slots[k])];
      }
      for (u32 k = 0; k < in_flight; ++k) {
        if (fresh[k] == 0) continue;
        fresh_rows[at(slots[k])] = 0;
        held_rows[at(slots[k])] = held[k] | fresh[k];
        live_ |= fresh[k];
        count(slots[k], fresh[k]);
      }
    }
    counted_ += row_words_;
    if (counted_ + row_words_ > BitCounts::capacity) flush_counts();
  }

  void finish() {
    flush_counts();
    if (live_ != 0) atomicOr(search_.shared.totals.live + word_, live_);
  }

 private:
  u64 at(u32 slot) const { return u64{slot} * row_words_ + word_; }

  void flush_counts() {
    counts_.move_into(search_.shared.totals.fresh + word_ * 32);
    counted_ = 0;
  }

  /// Its column among the targets, or `no_node`.
  u32 target_column(u32 slot) const {
    return search_.state_of(slot) == 0 ? search_.template memory<u32>(p_.workspace.columns)[slot]
                                       : no_node;
  }

  /// The lanes of one word that do not report this target.
  u32 barred(u32 column, u32 word) const {
    return search_.filter().row(
        search_.target(column).row)[search_.round().first_query % mask_lanes / 32 + word];
  }

  void count(u32 slot, u32 lanes) {
    if (search_.has_targets()) {
      const u32 column = target_column(slot);
      if (column == no_node) return;
      lanes &= ~barred(column, word_);
    } else if (!search_.has_column(slot)) {
      return;
    }
    counts_.add(lanes);
    if (p_.node_counts != nullptr) atomicAdd(p_.node_counts + slot, __popc(lanes));
  }

  /// Here a thread takes a slot, and the warp one query at a time, so that neighbouring cells are
  /// written together. Apart, each would cost a whole sector of memory.
  void keep_rows(u32 slot, const u32* fresh_rows) const {
    const bool targets = search_.has_targets();
    u32 column = no_node;
    if (slot != no_node && (targets || search_.has_column(slot))) {
      column = targets ? target_column(slot) : search_.column_of(slot);
    }
    if (!warp_any(column != no_node)) return;
#pragma unroll 1
    for (u32 word = 0; word < row_words_; ++word) {
      u32 lanes = column != no_node ? fresh_rows[u64{slot} * row_words_ + word] : 0;
      if (targets && lanes != 0) lanes &= ~barred(column, word);
      for (u64 rest = warp_reduce(lanes, [](u32 a, u32 b) { return a | b; }); rest != 0;) {
        const u32 lane = word * 32 + pop_lowest(rest);
        if (lanes & bit_of(lane))
          keep_row<V>(p_, search_.round().first_query + lane, column, search_.level_of(lane));
      }
    }
  }

  const Search<V>& search_;
  const Parameters& p_;
  u32 row_words_;
  u32 word_;
  BitCounts counts_;
  u32 counted_ = 0;
  u32 live_ = 0;
};

/// Turns a block's counts of this round into its totals, and tells the grid which lanes are live.
template <class V>
void fold_round(const Search<V>& search) {
  auto& totals = search.shared.totals;
  const auto& round = search.round();
  const u32 lane = threadIdx.x;
  __syncthreads();
  if (const u32 fresh = totals.fresh[lane]; fresh != 0) {
    totals.fresh[lane] = 0;
    totals.reached[lane] += fresh;
    totals.hops[lane] += u64{fresh} * search.level_of(lane);
    totals.deepest[lane] = search.level_of(lane);
  }
  if (lane >= mask_words) return;
  auto& live_lanes = search.p.commons->live_lanes;
  if (totals.live[lane] != 0) atomicOr(&live_lanes[round.number % 3][lane], totals.live[lane]);
  if (blockIdx.x == 0) live_lanes[(round.number + 1) % 3][lane] = 0;
  totals.live[lane] = 0;
}

template <class V>
void commit(const Search<V>& search) {
  const Arcs<V> arcs(search.p.push);
  ThreadCounts<V> counts;
  const auto survey = [&](u32 slot) {
    if (slot == no_node) return;
    const ArcRange<V> row = arcs.row(search.node_of(slot));
    ++counts.pending;
    counts.pending_arcs += row.end - row.begin;
  };
  V::Team::fill(search.active(), search.words(), 0U);
  if constexpr (V::bits) {
    if (search.round().lining_up) weigh_lanes(search);
    BitCommit<V> bits(search);
    search.for_each_set(search.changed(), [&](u32 slot) {
      survey(slot);
      bits.commit(slot);
    });
    bits.finish();
    fold_round(search);
  } else {
    search.for_each_set(search.changed(), survey);
  }
  counts.add_to(search.shared.counts);
}

}  // namespace kleene::device::lanes
