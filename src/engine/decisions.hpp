// What `Report::explain` is made from. It is cheap to fill; text is made only when asked for.
#pragma once

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "engine/device_set.hpp"
#include "engine/planning.hpp"
#include "kleene/plan/batching.hpp"

namespace kleene {

struct Decisions {
  /// A request with more plans than this keeps its first.
  static constexpr std::size_t most_plans = 4;

  /// A plan, and what it was used for.
  struct Use {
    TraversalPlan plan{};
    u64 traversal = 0;
    u64 queries = 0;
    u64 batches = 0;
    /// Of the largest batch.
    u64 most_queries = 0;
    u64 most_bytes = 0;
  };

  DeviceInfo device{};
  /// Its `device` is null, since a report may outlive its engine.
  DeviceChoice choice{};
  Overrides forced{};
  /// What became of a user's rules.
  std::string rules{};
  std::vector<Use> uses{};
  u64 other_batches = 0;
  u64 launches_avoided = 0;
  /// Passes over the whole request, rather than over one traversal.
  PassVerdicts passes{};
  /// Whatever else a person should know, a line each.
  std::vector<std::string> notes{};

  /// Counts a batch under the latest plan, if that ran it in the same way, or else under `plan`.
  void note_batch(const TraversalPlan& plan, const QueryGroup& batch) {
    const auto way = [](const JobSize& size) {
      return std::tie(size.layout, size.plan.shape, size.plan.values, size.plan.width,
                      size.plan.rows_per_query);
    };
    const bool fresh = uses.empty() || uses.back().traversal != batch.traversal_key ||
                       way(uses.back().plan.size) != way(plan.size);
    launches_avoided += batch.query_count - 1;
    if (other_batches > 0 || (fresh && uses.size() == most_plans)) {
      ++other_batches;
      return;
    }
    if (fresh) uses.push_back({plan, batch.traversal_key});
    Use& use = uses.back();
    ++use.batches;
    use.queries += batch.query_count;
    use.most_queries = std::max(use.most_queries, batch.query_count);
    use.most_bytes = std::max(use.most_bytes, batch.bytes);
  }
};

}  // namespace kleene
