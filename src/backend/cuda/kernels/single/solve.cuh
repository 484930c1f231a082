// The kernel of the grid and block shapes: a team takes one query at a time to its fixed point.
#pragma once

#include "backend/cuda/kernels/single/pull.cuh"
#include "backend/cuda/kernels/single/push.cuh"
#include "backend/cuda/kernels/single/steering.cuh"

namespace kleene::device::single {

/// The levels of a bit search are read only where its bit is set, so they need no clearing.
template <class V>
void clear(const Launch<V>& launch) {
  const Parameters& p = launch.p;
  V::Team::fill(launch.template memory<u32>(0), p.workspace.zeroed_bytes / 4, 0U);
  if constexpr (!V::bits) {
    V::Team::fill(launch.template memory<typename V::Value>(p.workspace.values), p.slot_count,
                  V::Program::unreached);
  }
  if constexpr (V::cells) StateCells<V>(launch).clear();
}

/// Each thread watches its share of the targets, and never looks at a settled one again.
template <class V>
void watch_targets(const Search<V>& search, u32& column) {
  const Cells<V> cells(search);
#pragma unroll 1
  for (; column < search.p.column_count; column += V::Team::threads()) {
    const Target target = search.target(column);
    if (!search.filter().bars(target.row, search.round().query) && !cells.is_settled(target.node)) {
      atomicOr(&search.shared.counts.flags, unsettled_target);
      return;
    }
  }
}

template <class V>
Progress<V> run_phase(const Search<V>& search) {
  const auto& round = search.round();
  const bool chunks = round.phase == Phase::chunks;
  if constexpr (V::bits && V::whole_grid) {
    if (round.phase == Phase::marks) return Offering<V>(search).claim_marked();
  }
  if constexpr (!V::rules) {
    if (topology_bit(round.topology) & pull_topologies)
      return chunks ? Pull<V>(search).scan_chunks() : Pull<V>(search).scan_slots();
  }
  return chunks || round.in_groups ? Push<V>(search).expand_in_groups()
                                   : Push<V>(search).expand_frontier();
}

/// Goes on from the `progress` of seeding.
template <class V>
void converge(const Search<V>& search, Progress<V> progress) {
  const auto& round = search.round();
  u32 column = V::Team::thread();
  for (;; progress = run_phase(search)) {
    progress.add_to(search.shared.counts, search.shared.claims);
    if (search.has_targets() && round.phase == Phase::frontier) watch_targets(search, column);
    V::Team::meet(
        search.barrier(), [&] { Steering<V>(search).publish(); },
        [&] { Steering<V>(search).decide(); });
    if (round.phase >= Phase::paused) return;
  }
}

template <class V>
void harvest(const Search<V>& search) {
  const Parameters& p = search.p;
  const bool counted =
      V::bits && !search.has_targets() && !search.keeps_rows() && p.node_counts == nullptr;
  // Answer cells must all be written, and finding a target's column takes a bisection.
  const Trail<V> trail(search);
  const bool by_trail = trail.is_whole() && !counted && p.answers == nullptr &&
                        (!search.has_targets() || p.column_count > 32 * search.shared.trail_length);
  const Harvest<V> harvest(search, search.round().query, 1, &search.shared.tally,
                           by_trail ? trail.without_repeats() : Visited{});
  if (counted) return harvest.deliver_counted(*search.shared.tally);
  const Cells<V> cells(search);
  harvest.scan([&](u32 slot, u32) { return cells.final_value(slot); });
}

/// Blocks take the next query as they finish one. There is one draw for each query, so the counter
/// wraps back to zero for the next launch.
template <class V>
u32 next_query(const Parameters& p, u32 finished) {
  if (V::whole_grid || gridDim.x == p.query_count)
    return V::whole_grid ? finished + 1 : p.query_count;
  return gridDim.x + atomicInc(&p.commons->next_query, p.query_count - 1);
}

template <class V>
void solve(const Launch<V>& launch) {
  __shared__ Shared<V> shared;
  const Search<V> search = {launch, shared};
  const Parameters& p = launch.p;
  if (p.slicing.resumes) {
    swap_in(p.slicing, shared);
  } else if (threadIdx.x == 0) {
    shared.round = {V::Team::index()};
    shared.counts = {};
    shared.claims = {};
    Trail<V>(search).lose();
    shared.logbook.open();
    if (V::whole_grid && blockIdx.x == 0) p.commons->rounds[0] = {};
  }
  __syncthreads();

  for (bool cleared = p.cleared; shared.round.query < p.query_count; cleared = false) {
    const u32 query = shared.round.query;
    if (!shared.logbook.failed()) {
      Progress<V> seeded;
      if (shared.round.phase != Phase::paused) {
        if (const Trail<V> trail(search); trail.is_whole()) {
          trail.wipe();
        } else if (!cleared) {
          clear(launch);
        }
        Harvest<V>::prepare(launch, query, 1);
        V::Team::meet(
            search.barrier(), [&] { Steering<V>(search).begin_query(query); }, [] {});
        seeded = Offering<V>(search).seed();
      }
      converge(search, seeded);
      if (shared.round.phase == Phase::paused) break;
      harvest(search);
    }
    __syncthreads();
    if (threadIdx.x == 0) shared.round.query = next_query<V>(p, query);
    __syncthreads();
  }
  swap_out(p.slicing, shared);
  shared.logbook.close(launch);
}

}  // namespace kleene::device::single
