// What each lane may still accept in the next round. Limits and targets close lanes early, and a
// closed lane no longer keeps a pull from leaving a row early. Each block works out its own copy.
#pragma once

#include "backend/cuda/kernels/lanes/starting_line.cuh"

namespace kleene::device::lanes {

/// Every block reads every target's row in every round; past this that costs more than it saves.
inline constexpr u32 most_watched_targets = 4096;

template <class V>
bool watches_targets(const Search<V>& search) {
  return search.p.ordered && search.has_targets() && search.p.column_count <= most_watched_targets;
}

/// Returns whether any lane is open. Bit rows rest until the next commit, so all blocks agree.
template <class V>
bool set_bit_gate(const Search<V>& search) {
  const Parameters& p = search.p;
  const auto& round = search.round();
  u32* unfinished = search.shared.totals.unfinished;
  const bool watching = watches_targets(search);
  if (watching) {
    if (threadIdx.x < mask_words) unfinished[threadIdx.x] = 0;
    __syncthreads();
    const u32 row_words = p.width / 32;
    const u32 word = threadIdx.x % row_words;
    const u32* held = search.template memory<u32>(p.workspace.values) + word;
    u32 missing = 0;
#pragma unroll 4
    for (u32 column = threadIdx.x / row_words; column < p.column_count;
         column += blockDim.x / row_words) {
      const Target target = search.target(column);
      missing |= ~held[u64{target.node} * row_words] &
                 ~search.filter().row(target.row)[round.first_query % mask_lanes / 32 + word];
    }
    if (missing != 0) atomicOr(unfinished + word, missing);
    __syncthreads();
  }

  const u32 query = round.first_query + threadIdx.x;
  const u32 word = threadIdx.x / 32;
  const bool live = test_bit(p.commons->live_lanes[round.number % 3], threadIdx.x) ||
                    search.shared.totals.waited[threadIdx.x];
  bool goes = threadIdx.x < p.width && query < p.query_count && live &&
              search.level_of(threadIdx.x) < search.limit(query) &&
              (!watching || test_bit(unfinished, threadIdx.x));
  if (round.lining_up) goes = passes_the_line(search, goes);
  const u32 open = warp_ballot(goes);
  if (lane_id() == 0) search.shared.gate[word / 4].at[word % 4] = open;
  return __syncthreads_or(open != 0);
}

/// No value as high as a lane's farthest target can improve any of its targets. Faster blocks may
/// be lowering values already, so gates can differ between blocks; each of them is sound.
template <class V>
void set_value_gate(const Search<V>& search) {
  using Value = typename V::Value;
  const Parameters& p = search.p;
  i64* farthest = search.shared.totals.farthest;
  const u32 lane = threadIdx.x % p.width;
  const u32 query = search.round().first_query + lane;
  const bool watching = watches_targets(search);
  if (watching) {
    if (threadIdx.x < p.width) farthest[lane] = lowest<Value>;
    __syncthreads();
    const Value* held = search.template memory<Value>(p.workspace.values) + lane;
    i64 highest = lowest<Value>;
    for (u32 column = threadIdx.x / p.width; column < p.column_count;
         column += blockDim.x / p.width) {
      const Target target = search.target(column);
      if (!search.filter().bars(target.row, query))
        highest = greatest<i64>(highest, held[u64{target.node} * p.width]);
    }
    atomic_max(farthest + lane, highest);
    __syncthreads();
  }

  if (threadIdx.x < p.width) {
    i64 gate = lowest<Value>;
    if (query < p.query_count) gate = p.ordered ? search.limit(query) + 1 : V::Program::unreached;
    if (watching) gate = least(gate, farthest[lane]);
    reinterpret_cast<Value*>(search.shared.gate)[lane] = static_cast<Value>(gate);
  }
  __syncthreads();
}

}  // namespace kleene::device::lanes
