// Groups queries into launches over resident graphs, under a byte budget.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "kleene/plan/error.hpp"

namespace kleene {

/// What a query needs of a device. Queries with equal keys can share a launch.
struct QueryDemand {
  std::uint64_t id = 0;
  std::uint64_t graph_key = 0;
  std::uint64_t traversal_key = 0;
  /// Needed once for a launch.
  std::uint64_t graph_bytes = 0;
  /// All the state that is this query's own.
  std::uint64_t frontier_bytes = 0;
  /// A launch needs the largest scratch of its queries.
  std::uint64_t scratch_bytes = 0;
  std::uint64_t output_bytes = 0;
  /// Stands for this many like queries, with ids from `id` on.
  std::uint64_t count = 1;
  /// The most queries in any launch that this one is part of.
  std::uint64_t launch_limit = std::numeric_limits<std::uint64_t>::max();
};

struct IdRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

/// One launch, and one host wait.
struct QueryGroup {
  std::uint64_t graph_key = 0;
  std::uint64_t traversal_key = 0;
  std::uint64_t query_count = 0;
  std::uint64_t bytes = 0;
  /// Its place in `BatchPlan::ranges`.
  std::size_t first_range = 0;
  std::size_t range_count = 0;
};

/// Planning into the same one again reuses its capacity.
struct BatchPlan {
  /// By graph key, then traversal key, then id.
  std::vector<QueryGroup> groups{};
  std::vector<IdRange> ranges{};
  /// Against a launch, a wait and an upload for every query.
  std::uint64_t launches_avoided = 0;
  std::uint64_t host_waits_avoided = 0;
  std::uint64_t upload_bytes_avoided = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t cold_uploads = 0;
  std::uint64_t cold_upload_bytes = 0;
  std::uint64_t warm_reuses = 0;
  /// The planner's scratch.
  std::vector<std::size_t> order{};

  std::size_t launch_count() const { return groups.size(); }
  std::span<const IdRange> ids(const QueryGroup& group) const {
    return std::span(ranges).subspan(group.first_range, group.range_count);
  }
};

/// Throws a `MemoryError` if a single query cannot fit, and a `PlanError` for a duplicate id, a
/// zero budget, or one graph key with two sizes.
void plan_batches(std::span<const QueryDemand> queries, std::uint64_t budget_bytes,
                  BatchPlan& plan);

}  // namespace kleene
