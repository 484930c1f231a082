// What some of a request's queries ask for, put in the terms that the planners steer by.
#pragma once

#include <algorithm>

#include "backend/backend.hpp"
#include "engine/history.hpp"
#include "engine/queries.hpp"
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

/// Before any pass.
LayoutKey plain_layout(const Queries& queries, const Traversal& traversal);

Search search_of(const Queries& queries, const TraversalDemand& demand,
                 const GraphHistory::Totals& history);

}  // namespace kleene
