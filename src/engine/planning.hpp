// Asks each planner in turn, and makes of their answers the one plan that a back end obeys.
#pragma once

#include <algorithm>

#include "engine/device.hpp"
#include "engine/history.hpp"
#include "engine/pass_choice.hpp"
#include "engine/queries.hpp"
#include "kleene/plan/memory.hpp"
#include "plan/strategy.hpp"

namespace kleene {

/// What the batches of a request have shown about the searches of one traversal.
struct Findings {
  u64 queries = 0;
  /// Summed over those queries: their rows, and the share of the graph that each went through.
  double rows = 0;
  double reach = 0;
  /// The greatest part of `reach` that is known to come from one query.
  double widest = 0;
  /// The last batch outgrew less room than this for each query.
  u64 least_rows = 0;

  /// One search from a hub says little about the next, so the widest does not count.
  double mean_reach() const {
    if (queries < 8) return reach / static_cast<double>(queries);
    return std::max(reach - widest, 0.0) / static_cast<double>(queries - 1);
  }
  /// How many more queries these findings may stand for. The first sources of a list are seldom a
  /// fair sample.
  u64 horizon() const { return 8 * queries; }
};

/// The queries of a request that take one traversal and are still to be solved.
struct TraversalDemand {
  u32 traversal = 0;
  u64 query_count = 0;
  /// The most that one of them has of seeds and restrictions.
  u64 most_own_bytes = 0;
  Harvest harvest = Harvest::tallies;
  /// Plans as if such queries would go on for ever.
  bool long_run = false;
  /// The rows go into a matrix on the device.
  bool dense = false;
  Findings findings{};
};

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

Search search_of(const Queries& queries, const TraversalDemand& demand,
                 const GraphHistory::Totals& history);

/// Throws a `MemoryError` if even one query in the leanest form does not fit the budget. A plan
/// for `Harvest::per_node` may harvest rows instead.
TraversalPlan plan_traversal(const Queries& queries, const TraversalDemand& demand,
                             const GraphHistory& history, const Lease& lease, u64 budget);

/// A typical round of a batch of `query_count` queries that went as `launch` says.
DispatchSample round_of(const TraversalPlan& plan, u64 query_count, const DispatchSample& launch);

}  // namespace kleene
