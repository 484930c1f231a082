// The batches that some of a request's queries are solved in, on one device.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/planning.hpp"
#include "kleene/plan/batching.hpp"

namespace kleene {

/// What one batch went through.
struct BatchCounts {
  u64 rows = 0;
  /// Of one query.
  u64 most_rows = 0;
  u64 arcs = 0;
  /// It had room for its rows, and they were delivered.
  bool kept = true;
};

class Schedule {
 public:
  /// `pattern` has what all demands share: the harvest, and how it is used.
  Schedule(const Queries& queries, const TraversalDemand& pattern)
      : queries_(queries), pattern_(pattern) {}

  /// Sorts the queries, given in order, by traversal. A range of plain sources takes constant time.
  void gather(std::span<const IdRange> pending);
  const std::map<u32, TraversalDemand>& demands() const { return demands_; }

  /// Plans the first queries of each traversal, as far as its findings can be trusted, and leaves
  /// the rest for `later`. Throws a `MemoryError` if some query cannot fit the budget.
  void plan(const GraphHistory& history, const Lease& lease, u64 budget);
  const BatchPlan& batches() const { return batches_; }
  std::span<const IdRange> later() const { return later_; }
  const TraversalPlan& plan_of(const QueryGroup& batch) const {
    return plans_.at(static_cast<u32>(batch.traversal_key));
  }
  /// The queries of this batch and of all after it.
  std::span<const IdRange> from(const QueryGroup& batch) const {
    return std::span(batches_.ranges).subspan(batch.first_range);
  }

  /// Returns whether the rest of the batch's traversal should be planned again. Findings are means
  /// over all batches, so that is seldom.
  bool learn(const QueryGroup& batch, const BatchCounts& counts);
  /// If not, later plans have more room.
  bool had_room(const QueryGroup& batch, u64 rows);

 private:
  /// Consecutive queries with one traversal and equally large seeds and restrictions.
  struct Stretch {
    IdRange ids;
    u32 traversal;
    u64 own_bytes;
  };

  const Queries& queries_;
  TraversalDemand pattern_;
  std::map<u32, Findings> findings_;
  std::vector<Stretch> stretches_;
  std::map<u32, TraversalDemand> demands_;
  std::map<u32, TraversalPlan> plans_;
  BatchPlan batches_;
  std::vector<IdRange> later_;
};

}  // namespace kleene
