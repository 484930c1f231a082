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

/// Returns the row's place among the answer cells or in the list.
template <class V>
u64 keep_row(const Parameters& p, u32 query, u32 column, i64 value) {
  const u64 cell = u64{query} * p.column_count + column;
  if (p.answers != nullptr) {
    static_cast<Answer<V>*>(p.answers)[cell] = static_cast<Answer<V>>(value);
    return cell;
  }
  // The last place takes all that do not fit.
  const u64 place = least(atomic_add(p.list.count, 1), p.list.room);
  p.list.rows[place] = {cell, V::cells ? static_cast<i64>(place) : value};
  return place;
}

/// The only slots that can have values, with gaps of `no_node`. Null where any can.
struct Visited {
  const u32* slots = nullptr;
  u32 count = 0;
};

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
  Harvest(const Launch<V>& launch, u32 first_query, u32 width, SharedTally* totals,
          Visited visited = {})
      : launch_(launch),
        first_query_(first_query),
        width_(width),
        totals_(totals),
        visited_(visited) {}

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
      if (reported ? launch_.keeps_rows() : p.answers != nullptr) {
        const u64 place = keep_row<V>(p, query(), column, reported ? value : no_answer<Answer<V>>);
        if constexpr (V::cells) {
          if (reported)
            StateCells<V>(launch_).load(slot, p.rules.answers + place * V::Program::states);
        }
      }
      if (!reported) return;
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

  bool by_visits() const { return !V::whole_grid && visited_.slots != nullptr; }

  template <class ValueAt, class Visit>
  void for_each_column(ValueAt value_at, Visit visit) const {
    const Parameters& p = launch_.p;
    if (query() >= p.query_count) return;
    const i64 limit = launch_.limit(query());
    const u32 step = Team::threads() / width_;
    const u32 count = by_visits() ? visited_.count : p.column_count;
    // The loads wait together. What follows them is long, and is compiled once.
    constexpr u32 in_flight = 4;
#pragma unroll 1
    for (u64 first = Team::thread() / width_; first < count; first += in_flight * step) {
      Pack<u32, in_flight> columns;
      Pack<u32, in_flight> slots;
      Pack<i64, in_flight> values;
      for (u32 k = 0; k < in_flight; ++k) {
        u32 column = first + k * step < count ? first + k * step : no_node;
        if (by_visits() && column != no_node) column = column_at(visited_.slots[column]);
        columns.at[k] = column;
        slots.at[k] = column != no_node ? reported_slot(column) : no_node;
        values.at[k] =
            slots.at[k] == no_node ? V::Program::unreached : value_at(slots.at[k], lane());
      }
#pragma unroll 1
      for (u32 k = 0; k < in_flight; ++k) {
        const i64 value = values.pick(k);
        if (columns.pick(k) != no_node)
          visit(columns.pick(k), slots.pick(k), value <= limit, reported_value<V>(value));
      }
    }
  }

  /// The inverse of `reported_slot`, or `no_node`.
  u32 column_at(u32 slot) const {
    if (slot == no_node) return no_node;
    if (!launch_.has_targets()) {
      if (!launch_.has_column(slot)) return no_node;
      return launch_.keeps_rows() ? launch_.column_of(slot) : slot;
    }
    if (launch_.state_of(slot) != 0) return no_node;
    const u32 node = launch_.user_node(slot);
    u32 column = 0;
    for (u32 left = launch_.p.column_count; left > 1; left -= left / 2) {
      if (launch_.user_node(launch_.target(column + left / 2).node) <= node) column += left / 2;
    }
    return launch_.target(column).node == slot ? column : no_node;
  }

  u32 reported_slot(u32 column) const {
    const Parameters& p = launch_.p;
    if (launch_.has_targets()) {
      const Target target = launch_.target(column);
      return target.row != 0 && launch_.filter().bars(target.row, query()) ? no_node : target.node;
    }
    // Totals do not depend on the order, so they take the one that reads memory in sequence.
    if (!launch_.keeps_rows()) return column;
    const u32 state = V::patterned ? column / p.node_count : 0;
    const u32 node = column - state * p.node_count;
    return launch_.slot_of(state, p.from_user != nullptr ? p.from_user[node] : node);
  }

  /// After a negative weight, a sum that stuck at the ceiling may hide behind an unreported node.
  template <class ValueAt>
  u64 largest_magnitude(ValueAt value_at) const {
    u64 largest = 0;
    const u32 count = by_visits() ? visited_.count : launch_.p.slot_count;
    for (u64 at = Team::thread() / width_; at < count; at += Team::threads() / width_) {
      const u32 slot = by_visits() ? visited_.slots[at] : at;
      const i64 value = slot != no_node ? value_at(slot, lane()) : 0;
      if (value != V::Program::unreached)
        largest = greatest<u64>(largest, value < 0 ? -value : value);
    }
    return largest;
  }

  void add_up(Tally tally) const {
#pragma unroll 1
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
  Visited visited_;
};

}  // namespace kleene::device
