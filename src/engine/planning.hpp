// Asks each planner in turn, and makes of their answers the one plan that a back end obeys.
#pragma once

#include "engine/demand.hpp"
#include "engine/device.hpp"
#include "engine/pass_choice.hpp"
#include "kleene/plan/memory.hpp"

namespace kleene {

/// What a graph's earlier batches on a device say about the next.
struct TraversalPast {
  /// The estimated time of them all.
  double work_ns = 0;
  /// The fusion pressure on the launches of those like it, if there were any.
  std::optional<double> stage_pressure{};
  /// The next is the first of many, and will show how far the searches go.
  bool awaits_trial = false;
};

struct TraversalPlan {
  Search search{};
  Strategy strategy{};
  /// Holds the layout and the `LaunchPlan`.
  JobSize size{};
  /// With the shared restrictions as part of its scratch.
  Footprint footprint{};
  /// For one query at the least width, which settles the layout.
  MemoryPlan memory{};
  TopologyDecision topology{};
  PassVerdicts passes{};
  u64 batch_queries = 1;
  /// An estimate.
  double query_ns = 0;
};

/// Throws a `MemoryError` if even one query in the leanest form does not fit the budget. A plan
/// for `Harvest::per_node` may harvest rows instead.
TraversalPlan plan_traversal(const Queries& queries, const TraversalDemand& demand,
                             const GraphHistory& history, const Lease& lease, u64 budget);

/// A typical round of a batch of `query_count` queries that went as `launch` says.
DispatchSample round_of(const TraversalPlan& plan, u64 query_count, const DispatchSample& launch);

}  // namespace kleene
