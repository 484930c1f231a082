// A launch as device code sees it: its variant, its input and its working memory.
#pragma once

#include "backend/cuda/kernels/arcs.cuh"
#include "backend/cuda/kernels/counts.cuh"
#include "backend/cuda/kernels/team.cuh"
#include "portable/rules.hpp"

namespace kleene::device {

template <class Program>
constexpr bool has_cells() {
  if constexpr (rules::is_rules<Program>) return !Program::keyed;
  return false;
}

/// Everything that is fixed when a kernel is compiled.
template <class P, class O, bool bit_values, bool restrictions, bool pattern, bool grid>
struct Variant {
  using Program = P;
  using Value = typename P::Value;
  using Weight = typename P::Weight;
  using Offset = O;
  using Team = device::Team<grid>;
  static constexpr bool bits = bit_values;
  static constexpr bool restricted = restrictions;
  static constexpr bool patterned = pattern;
  static constexpr bool whole_grid = grid;
  static constexpr bool rules = kleene::rules::is_rules<P>;
  static constexpr bool cells = has_cells<P>();
};

struct Target {
  u32 node;
  u32 row;
};

template <class V>
struct Launch {
  using Value = typename V::Value;
  using Team = typename V::Team;

  const Parameters& p;
  const u32* input;
  u8* output;

  template <class T>
  T* memory(u64 offset) const {
    return reinterpret_cast<T*>(p.memory + Team::index() * p.workspace.bytes + offset);
  }

  u32 words() const { return p.slot_count / 32; }
  u32* pending_bitmap(u32 side) const {
    return memory<u32>(p.workspace.pending_bitmaps) + side % 2 * words();
  }
  u8* results() const { return p.slicing.cycles != 0 ? p.slicing.output : output; }
  u32* barrier() const { return &p.commons->barrier; }

  u32 state_of(u32 slot) const { return V::patterned ? slot / p.stride : 0; }
  u32 node_of(u32 slot) const { return V::patterned ? slot % p.stride : slot; }
  u32 slot_of(u32 state, u32 node) const { return state * p.stride + node; }

  Filter filter() const { return {input + p.input.filter, p.filter}; }
  bool has_targets() const { return p.input.targets != 0; }
  Target target(u32 column) const {
    return reinterpret_cast<const Target*>(input + p.input.targets)[column];
  }

  bool keeps_rows() const { return p.answers != nullptr || p.list.rows != nullptr; }
  u32 user_node(u32 node) const { return p.to_user != nullptr ? p.to_user[node] : node; }
  /// Where there are no targets.
  bool has_column(u32 slot) const { return state_of(slot) == 0 || p.column_count != p.node_count; }
  u32 column_of(u32 slot) const { return state_of(slot) * p.node_count + user_node(node_of(slot)); }

  /// The highest value that a query reports. Below every value if it reports none.
  i64 limit(u32 query) const {
    const i64 highest = V::Program::unreached - 1;
    if (p.input.limits == 0) return highest;
    return least(reinterpret_cast<const i64*>(input + p.input.limits)[query], highest);
  }

  u32 first_seed(u32 query) const {
    return p.input.seeds == 0 ? query : input[p.input.seed_offsets + query];
  }
  u32 seed(u32 index) const {
    return p.input.seeds == 0 ? p.lone_seed : input[p.input.seeds + index];
  }
  u64 entered_states() const { return V::patterned ? p.filter.entered_states : 1; }
  u64 start_states() const { return V::patterned ? p.filter.start_states : 1; }
};

}  // namespace kleene::device
