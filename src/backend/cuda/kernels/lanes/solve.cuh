// The kernel of the lanes shape: the grid takes `width` queries at a time to their fixed points.
#pragma once

#include "backend/cuda/kernels/lanes/commit.cuh"
#include "backend/cuda/kernels/lanes/gate.cuh"
#include "backend/cuda/kernels/lanes/pull.cuh"
#include "backend/cuda/kernels/lanes/push.cuh"

namespace kleene::device::lanes {

/// A commit leaves the fresh rows empty, so only the first traversal has to clear them.
template <class V>
void clear(const Launch<V>& launch, bool first = true) {
  using Words = WordsOf<V>;
  const Parameters& p = launch.p;
  const u64 zeroed_bytes = first ? p.workspace.zeroed_bytes : 2 * launch.words() * sizeof(u32);
  V::Team::fill(launch.template memory<u32>(0), zeroed_bytes / 4, 0U);
  V::Team::fill(launch.template memory<typename Words::Word>(p.workspace.values),
                u64{p.slot_count} * p.width / Words::lanes, Words::nothing);
}

/// A commit writes only the answers that it finds, and looks up a target's column by its node.
template <class V>
void prepare_bit_answers(const Launch<V>& launch) {
  using Team = typename V::Team;
  const Parameters& p = launch.p;
  if (p.answers != nullptr) {
    Team::fill(static_cast<u32*>(p.answers), u64{p.query_count} * p.column_count + 3,
               no_answer<u32>);
  }
  if (!launch.has_targets()) return;
  u32* columns = launch.template memory<u32>(p.workspace.columns);
  Team::fill(columns, p.stride, no_node);
  Team::meet(launch.barrier());
  for (u32 column = Team::thread(); column < p.column_count; column += Team::threads()) {
    columns[launch.target(column).node] = column;
  }
}

template <class V>
void seed(const Search<V>& search) {
  using Value = typename V::Value;
  const Parameters& p = search.p;
  const u32 first_query = search.round().first_query;
  for (u32 lane = V::Team::warp(); lane < least(p.width, p.query_count - first_query);
       lane += V::Team::warps()) {
    const u32 end = search.first_seed(first_query + lane + 1);
    for (u32 index = search.first_seed(first_query + lane) + lane_id(); index < end; index += 32) {
      for (u64 states = search.start_states(); states != 0;) {
        const u32 slot = search.slot_of(pop_lowest(states), search.seed(index));
        set_bit(search.changed(), slot);
        if constexpr (V::bits) {
          set_bit(search.template memory<u32>(p.workspace.fresh_rows) + u64{slot} * (p.width / 32),
                  lane);
        } else {
          const Value value = seed_value<V>(search, index);
          search.template memory<Value>(p.workspace.values)[u64{slot} * p.width + lane] = value;
          raise_rank(&search.shared.counts.floor, rank_of(value));
        }
      }
    }
  }
}

/// One thread of each block, after a commit.
template <class V>
void plan_round(const Search<V>& search, bool lanes_open) {
  const Parameters& p = search.p;
  auto& round = search.shared.round;
  RoundCounts counts = p.commons->rounds[round.number % 3];
  const bool seeding = round.level == 0;
  counts.steps = 1;
  counts.expanded_arcs = round.frontier_arcs;
  if (!seeding) search.shared.logbook.record(round.topology, counts);
  round.running =
      search.shared.logbook.proceed(p, counts.pending == 0 || !lanes_open, counts.flags);
  ++round.number;
  ++round.level;
  round.floor = key_of_rank<typename V::Value>(counts.floor);
  round.frontier_arcs = counts.pending_arcs;
  const float all_arcs = p.mean_degree * p.linked_count * p.filter.state_count;
  round.topology = p.rule.choose(
      {static_cast<float>(counts.pending), static_cast<float>(counts.pending_arcs), all_arcs},
      seeding ? 0 : topology_bit(round.topology));
  if (round.holding) round.topology = Topology::hybrid;
}

template <class V>
void end_round(const Search<V>& search) {
  Shared<V>& shared = search.shared;
  commit(search);
  V::Team::meet(
      search.barrier(),
      [&] {
        shared.counts.flags |= shared.logbook.reasons_to_stop(search.p, shared.round.first_query);
        hand_in(shared.counts, *search.p.commons, shared.round.number);
      },
      [] {});
  bool lanes_open = true;
  if constexpr (V::bits) {
    lanes_open = set_bit_gate(search);
  } else {
    set_value_gate(search);
  }
  if (threadIdx.x == 0) plan_round(search, lanes_open);
  __syncthreads();
}

/// Starts from the seeds, or if `resumed` with the round that was planned before a pause.
template <class V>
void converge(const Search<V>& search, bool resumed) {
  using Team = typename V::Team;
  auto& round = search.shared.round;
  for (;; resumed = false) {
    if (!resumed) end_round(search);
    if (!round.running || search.shared.logbook.paused()) return;

    const bool pulls = topology_bit(round.topology) & pull_topologies;
    pulls ? Pull<V>(search).scan_slots() : list_active_rows(search);
    Team::meet(
        search.barrier(), [] {}, [&] { round.chunks = *search.chunk_list().count; });
    if (round.chunks == 0) continue;
    pulls ? Pull<V>(search).scan_chunks() : push_chunks(search);
    Team::meet(search.barrier());
  }
}

template <class V>
void harvest(const Search<V>& search) {
  const Parameters& p = search.p;
  auto& totals = search.shared.totals;
  const u32 first_query = search.round().first_query;
  if constexpr (V::bits) {
    const u32 lane = threadIdx.x;
    const u64 hops = totals.hops[lane];
    Harvest<V>(search, first_query, p.width, nullptr)
        .deliver_counted({totals.reached[lane],
                          totals.deepest[lane],
                          totals.deepest[lane],
                          {static_cast<i64>(hops & 0xffff'ffff), static_cast<i64>(hops >> 32)}});
  } else {
    const auto* values = search.template memory<typename V::Value>(p.workspace.values);
    Harvest<V>(search, first_query, p.width, totals.tallies).scan([&](u32 slot, u32 lane) {
      return values[u64{slot} * p.width + lane];
    });
  }
}

template <class V>
void begin_traversal(const Search<V>& search, u32 first_query) {
  const Parameters& p = search.p;
  Shared<V>& shared = search.shared;
  if (first_query != 0 || !p.cleared) clear<V>(search, first_query == 0);
  if constexpr (V::bits) {
    auto& totals = shared.totals;
    const u32 lane = threadIdx.x;
    totals.hops[lane] = totals.fresh[lane] = totals.reached[lane] = totals.deepest[lane] = 0;
    if (lane < mask_words) totals.live[lane] = 0;
    totals.arcs[lane] = totals.lost_rounds[lane] = 0;
    totals.waited[lane] = false;
    if (blockIdx.x == 0) p.commons->lane_arcs[lane] = 0;
  }
  Harvest<V>::prepare(search, first_query, p.width);
  V::Team::meet(
      search.barrier(),
      [&] {
        shared.round.first_query = first_query;
        shared.round.level = 0;
        shared.round.lining_up = p.ready_arcs != 0;
        shared.round.holding = false;
      },
      [] {});
  seed(search);
  V::Team::meet(search.barrier());
}

/// Blocks have `mask_lanes` threads: one for each lane's totals.
template <class V>
void solve(const Launch<V>& launch) {
  __shared__ Shared<V> shared;
  const Search<V> search = {launch, shared};
  const Parameters& p = launch.p;
  bool resumed = p.slicing.resumes;
  if (resumed) {
    swap_in(p.slicing, shared);
  } else {
    if (threadIdx.x == 0) {
      shared.round = {};
      shared.counts = {};
      shared.logbook.open();
      if (blockIdx.x == 0) p.commons->rounds[0] = {};
    }
    if constexpr (V::bits) {
      if (V::Team::thread() < mask_words) p.commons->live_lanes[0][threadIdx.x] = 0;
      prepare_bit_answers(launch);
    }
  }
  __syncthreads();

  for (u64 first = shared.round.first_query; first < p.query_count; first += p.width) {
    if (!resumed) begin_traversal(search, first);
    converge(search, resumed);
    if (shared.logbook.failed()) break;
    harvest(search);
    resumed = false;
  }
  swap_out(p.slicing, shared);
  shared.logbook.close(launch);
}

}  // namespace kleene::device::lanes
