// The batches that some of a request's queries are solved in, on one device.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/planning.hpp"
#include "kleene/plan/batching.hpp"

namespace kleene {

class Schedule {
 public:
  /// `pattern` has what all demands share: the harvest, and how it is used.
  Schedule(const Queries& queries, const TraversalDemand& pattern)
      : queries_(queries), pattern_(pattern) {}

  /// Sorts the queries by traversal. A range of plain sources takes constant time.
  void gather(std::span<const IdRange> pending);
  const std::map<u32, TraversalDemand>& demands() const { return demands_; }

  /// Plans what was gathered. Throws a `MemoryError` if some query cannot fit the budget.
  void plan(const GraphHistory& history, const Lease& lease, u64 budget);
  const BatchPlan& batches() const { return batches_; }
  const TraversalPlan& plan_of(const QueryGroup& batch) const {
    return plans_.at(static_cast<u32>(batch.traversal_key));
  }
  /// The queries of this batch and of all after it.
  std::span<const IdRange> from(const QueryGroup& batch) const {
    return std::span(batches_.ranges).subspan(batch.first_range);
  }

  /// Learns from a batch's rows and from the arcs that it followed. Returns whether the batches
  /// after it should be planned again. Findings are means over all batches, so that is seldom.
  bool learn(const QueryGroup& batch, u64 rows, u64 arcs);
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
};

}  // namespace kleene
