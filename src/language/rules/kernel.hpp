// Compiled rules as a back end takes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/array.hpp"
#include "language/rules/code.hpp"

namespace kleene::rules {

struct Kernel {
  /// The transfer along one arc. Its inputs are the stored words of the states at the tail, the
  /// arc's words, then the query's. Its outputs are a word for each state, whether any rule fired,
  /// and whether any had a fault.
  Code code{};
  /// One for each state.
  std::vector<CellJoin> joins{};
  u32 edge_words = 0;
  u32 query_words = 0;

  /// The one state is the search's key. Otherwise each slot has a cell with a word for each state.
  bool keyed = false;
  /// Of a key: it is a float, and the bits to flip to make it the key of its value.
  bool real = false;
  i64 inverted = 0;
  /// Set if low keys may go first: a typical difference between the two ends of an arc.
  std::optional<double> step{};
  /// Of a cell: states whose low words may go first. They only choose an order, and end no search.
  std::vector<u32> leads{};

  /// An arc's words are its weight, or if `in_table` the row of `table` that its weight numbers.
  bool in_table = false;
  /// Each edge then has a second row, for arcs whose code says that they run against it.
  bool two_way = false;
  Array<const i64> table{};

  /// Defines `template <class Weight> struct UserRules`.
  std::string cuda{};

  u32 state_count() const { return static_cast<u32>(joins.size()); }
  u32 cell_words() const { return keyed ? 0 : state_count(); }
  u32 edge_input(u32 word) const { return state_count() + word; }
  u32 query_input(u32 word) const { return edge_input(edge_words) + word; }
};

}  // namespace kleene::rules
