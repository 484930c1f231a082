// What `Report::explain` is made from. It is cheap to fill; text is made only when asked for.
#pragma once

#include <algorithm>
#include <string>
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

  /// Counts a batch under the latest plan, or under `plan` if that is `fresh`.
  void note_batch(const TraversalPlan& plan, bool fresh, const QueryGroup& batch) {
    launches_avoided += batch.query_count - 1;
    if (other_batches > 0 || (fresh && uses.size() == most_plans)) {
      ++other_batches;
      return;
    }
    if (fresh) uses.push_back({plan});
    Use& use = uses.back();
    ++use.batches;
    use.queries += batch.query_count;
    use.most_queries = std::max(use.most_queries, batch.query_count);
    use.most_bytes = std::max(use.most_bytes, batch.bytes);
  }
};

}  // namespace kleene
