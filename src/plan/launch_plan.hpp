#pragma once

#include <cstdint>

#include "kleene/plan/choices.hpp"

namespace kleene {

/// What a node holds for one query while it is being solved.
enum class ValueKind {
  /// Reached or not; hops are the round in which the bit is set. Rounds stay in step, so a fused
  /// wave is allowed only for reach without a limit, or where one team owns the whole frontier.
  bit,
  /// `NarrowDistances`. 16 bits are for the lanes shape alone.
  narrow16,
  narrow32,
  /// `WideDistances`.
  wide,
  /// `RealDistances`.
  real,
};

/// Every choice about one batch. A back end obeys it and decides nothing else of consequence.
struct LaunchPlan {
  Shape shape = Shape::grid;
  ValueKind values = ValueKind::bit;
  /// Lanes shape: the queries of one traversal, a power of two; a longer batch takes several.
  /// Block shape: the queries in flight at once.
  std::uint32_t width = 1;
  /// Allows no pull unless the layout has one.
  TopologyRule rule{};
  /// Rounds between barriers in a fused wave.
  std::uint32_t fused_rounds = 1;
  /// Frontier nodes that a queue holds before it overflows into a bitmap.
  std::uint32_t queue_capacity = 0;
  /// Bit lanes with more arcs than this to follow wait for the others, at a starting line; 0 for
  /// none.
  std::uint32_t ready_arcs = 0;
  /// If not 0, the batch has room for only this many rows a query, on average. Where the tallies
  /// come to more, rows are missing, and it must be solved again.
  std::uint64_t rows_per_query = 0;
  /// Rounds that one traversal may take before it is a `ConvergenceError`.
  std::uint64_t round_budget = 0;
  /// The same for the arcs that it follows. Only rules have one.
  std::uint64_t arc_budget = ~std::uint64_t{0};
  /// No weight is negative, so low values may go first and limits and targets may stop the search.
  /// Otherwise they only filter what is reported.
  bool ordered = true;
  /// The first step of the value window of an ordered search, which then adapts: a typical weight.
  double first_step = 1;
  /// The passes `cuda.graph_capture_replay`, `cuda.launch_fusion` and `cuda.result_compaction`.
  bool replay = false;
  bool fuse_stages = true;
  bool compact_rows = true;
};

}  // namespace kleene
