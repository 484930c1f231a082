// From converged values to what the host asked for: tallies, per-node counts and answer cells.
#pragma once

#include "backend/cuda/kernels/rules.cuh"

namespace kleene::device {

template <u32 bytes>
struct AnswerOfSize {
  using Type = u32;
};
template <>
struct AnswerOfSize<8> {
  using Type = i64;
};

/// A cell of the answers. A column that its query does not report holds `no_answer`.
template <class V>
using Answer = typename AnswerOfSize<sizeof(typename V::Value)>::Type;
template <class Cell>
inline constexpr Cell no_answer = sizeof(Cell) == 4 ? static_cast<Cell>(~0U) : lowest_key;

/// A tally in shared memory, where nothing may have a constructor.
struct SharedTally {
  alignas(Tally) u8 bytes[sizeof(Tally)];
  Tally& operator*() { return *reinterpret_cast<Tally*>(bytes); }
};

inline void merge_atomically(Tally& into, const Tally& part) {
  if (part.reached != 0) {
    atomic_add(&into.reached, part.reached);
    atomic_max(&into.max, part.max);
  }
  if (part.magnitude != 0) atomic_max(&into.magnitude, part.magnitude);
  for (u32 limb = 0; limb < 3; ++limb) {
    if (part.limbs[limb] != 0) atomic_add(&into.limbs[limb], part.limbs[limb]);
  }
}

/// Harvests the `width` queries of one traversal. Thread `t` works for query `t % width` of them.
template <class V>
class Harvest {
 public:
  using Team = typename V::Team;

  /// `totals` has `width` places.
  Harvest(const Launch<V>& launch, u32 first_query, u32 width, SharedTally* totals)
      : launch_(launch), first_query_(first_query), width_(width), totals_(totals) {}

  /// Called before the traversal's first barrier. The threads that reset are those that deliver.
  static void prepare(const Launch<V>& launch, u32 first_query, u32 width) {
    if (Team::thread() >= width) return;
    if (V::whole_grid) launch.p.commons->tallies[threadIdx.x] = {};
    if (V::rules) fault_flag(launch, first_query + threadIdx.x) = 0;
  }

  /// `value_at(slot, lane)` is a converged value, or `unreached`.
  template <class ValueAt>
  void scan(ValueAt value_at) const {
    const Parameters& p = launch_.p;
    Tally tally;
    for_each_column(value_at, [&](u32 column, u32 slot, bool reported, i64 value) {
      if (p.answers != nullptr) {
        static_cast<Answer<V>*>(p.answers)[u64{query()} * p.column_count + column] =
            reported ? static_cast<Answer<V>>(value) : no_answer<Answer<V>>;
      }
      if (!reported) return;
      if constexpr (V::cells) {
        const u64 place = u64{query()} * p.column_count + column;
        if (p.answers != nullptr)
          StateCells<V>(launch_).load(slot, p.rules.answers + place * V::Program::states);
      }
      if (p.node_counts != nullptr) atomicAdd(p.node_counts + slot, 1U);
      if constexpr (V::Program::real) {
        tally.note_real(value);
      } else {
        tally.add_integer(value);
      }
    });
    if constexpr (sizeof(typename V::Value) == 8 && !V::Program::real && !V::rules) {
      if (!p.ordered) tally.magnitude = largest_magnitude(value_at);
    }
    if (threadIdx.x < width_) *totals_[threadIdx.x] = {};
    add_up(tally);

    if constexpr (V::Program::real) {
      const double inverse = 1 / real_scale(bits_as<double>(team_total(lane()).magnitude));
      Tally sums;
      for_each_column(value_at, [&](u32, u32, bool reported, i64 value) {
        if (reported) sums.add_real(value, inverse);
      });
      if (V::whole_grid && threadIdx.x < width_) *totals_[threadIdx.x] = {};
      add_up(sums);
    }
    deliver();
  }

  /// For a traversal that has counted as it went. Each of a block's first `width` threads brings
  /// that block's part of one query.
  void deliver_counted(const Tally& part) const {
    if constexpr (V::whole_grid) {
      if (threadIdx.x < width_) merge_atomically(team_total(threadIdx.x), part);
      Team::meet(launch_.barrier());
    } else if (threadIdx.x < width_) {
      team_total(threadIdx.x) = part;
    }
    deliver();
  }

 private:
  u32 lane() const { return threadIdx.x & (width_ - 1); }
  u32 query() const { return first_query_ + lane(); }

  Tally& team_total(u32 lane) const {
    return V::whole_grid ? launch_.p.commons->tallies[lane] : *totals_[lane];
  }

  template <class ValueAt, class Visit>
  void for_each_column(ValueAt value_at, Visit visit) const {
    const Parameters& p = launch_.p;
    if (query() >= p.query_count) return;
    const i64 limit = launch_.limit(query());
    const u32 step = Team::threads() / width_;
    constexpr u32 in_flight = 4;
    for (u64 first = Team::thread() / width_; first < p.column_count; first += in_flight * step) {
      u32 slots[in_flight];
      i64 values[in_flight];
      for (u32 k = 0; k < in_flight; ++k) {
        slots[k] = first + k * step < p.column_count ? reported_slot(first + k * step) : no_node;
        values[k] = slots[k] == no_node ? V::Program::unreached : value_at(slots[k], lane());
      }
      for (u32 k = 0; k < in_flight; ++k) {
        if (first + k * step < p.column_count) {
          visit(first + k * step, slots[k], values[k] <= limit, reported_value<V>(values[k]));
        }
      }
    }
  }

  u32 reported_slot(u32 column) const {
    const Parameters& p = launch_.p;
    if (launch_.has_targets()) {
      const Target target = launch_.target(column);
      return target.row != 0 && launch_.filter().bars(target.row, query()) ? no_node : target.node;
    }
    // Totals do not depend on the order, so they take the one that reads memory in sequence.
    if (p.answers == nullptr) return column;
    const u32 state = V::patterned ? column / p.node_count : 0;
    const u32 node = column - state * p.node_count;
    return launch_.slot_of(state, p.from_user != nullptr ? p.from_user[node] : node);
  }

  /// After a negative weight, a sum that stuck at the ceiling may hide behind an unreported node.
  template <class ValueAt>
  u64 largest_magnitude(ValueAt value_at) const {
    u64 largest = 0;
    for (u64 slot = Team::thread() / width_; slot < launch_.p.slot_count;
         slot += Team::threads() / width_) {
      const i64 value = value_at(slot, lane());
      if (value != V::Program::unreached)
        largest = greatest<u64>(largest, value < 0 ? -value : value);
    }
    return largest;
  }

  void add_up(Tally tally) const {
    for (u32 distance = 16; distance >= width_; distance /= 2) {
      auto words = bits_as<Pack<u64, sizeof(Tally) / 8>>(tally);
      for (u64& word : words.at) word = __shfl_xor_sync(all_lanes, word, distance);
      tally.merge(bits_as<Tally>(words));
    }
    __syncthreads();
    if (lane_id() < width_) merge_atomically(*totals_[lane()], tally);
    if constexpr (V::whole_grid) {
      __syncthreads();
      if (threadIdx.x < width_) merge_atomically(team_total(threadIdx.x), *totals_[threadIdx.x]);
    }
    Team::meet(launch_.barrier());
  }

  void deliver() const {
    if (Team::thread() >= width_ || query() >= launch_.p.query_count) return;
    reinterpret_cast<Tally*>(launch_.results() + tallies_offset)[query()] = team_total(lane());
    if constexpr (V::rules) {
      launch_.results()[launch_.p.rules.faults_offset + query()] = fault_flag(launch_, query());
    }
  }

  const Launch<V>& launch_;
  u32 first_query_;
  u32 width_;
  SharedTally* totals_;
};

}  // namespace kleene::device
