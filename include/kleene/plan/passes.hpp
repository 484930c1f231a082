// Picks optional passes by their measured speedup, under budgets of time and scratch.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kleene/plan/error.hpp"

namespace kleene {

/// Speedups are in basis points; this one changes nothing.
inline constexpr std::uint64_t no_speedup = 10000;

struct PassCandidate {
  std::string_view id{};
  /// The pass is profitable on a workload that reaches all three.
  std::uint64_t min_frontier_items = 0;
  std::uint64_t min_reuse = 0;
  std::uint64_t min_readback_bytes = 0;
  std::uint64_t planning_ns = 0;
  std::uint64_t scratch_bytes = 0;
  /// Measured, and above `no_speedup`.
  std::uint64_t speedup = 0;
  /// Once profitable it must be taken: a budget that cannot hold it is an error.
  bool mandatory = false;
};

struct PassWorkload {
  std::uint64_t frontier_items = 0;
  std::uint64_t reuse = 0;
  /// The readback that a pass could avoid.
  std::uint64_t readback_bytes = 0;
  std::uint64_t planning_budget_ns = 0;
  std::uint64_t scratch_budget_bytes = 0;
};

enum class SkipReason { frontier, reuse, readback, planning_budget, scratch_budget };

struct SkippedPass {
  std::size_t candidate = 0;
  SkipReason reason = SkipReason::frontier;
};

/// Names candidates by their index. Planning into the same one again reuses its capacity.
struct PassPlan {
  /// Mandatory passes first, then by falling speedup, then by id.
  std::vector<std::size_t> selected{};
  std::vector<SkippedPass> skipped{};
  std::uint64_t planning_ns = 0;
  std::uint64_t scratch_bytes = 0;
  /// The product of the selected speedups. It sticks at the largest value.
  std::uint64_t projected_speedup = no_speedup;
  /// The planner's scratch.
  std::vector<std::size_t> order{};
};

/// Throws a `PlanError` for an empty or duplicate id, a candidate without evidence of a speedup, or
/// a profitable mandatory pass that a budget cannot hold.
void plan_passes(std::span<const PassCandidate> candidates, const PassWorkload& workload,
                 PassPlan& plan);

}  // namespace kleene
