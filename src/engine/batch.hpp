#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "engine/filter_tables.hpp"
#include "engine/queries.hpp"

namespace kleene {

class BatchWords;

/// The host arrays behind one `Job`.
class Batch {
 public:
  Batch(const Queries& queries, const Traversal& traversal, std::span<const std::size_t> members,
        const Layout& layout, Harvest harvest);
  ~Batch();

  /// Leaves a batch that needs the same kernel and memory, and has no work.
  void drop_seeds();
  /// Refers to this batch.
  Job job(const LaunchPlan& plan, const Control* control) const;

  /// After its job was solved: whether the search of the member at `place` met a fault of its
  /// rules.
  bool met_a_fault(std::size_t place) const;

  /// Upper bounds on what the arrays take on a device: once, and for one query.
  static u64 shared_bytes(const Queries& queries, const Traversal& traversal);
  static u64 own_bytes(const Queries& queries, std::size_t query);

 private:
  Analysis analysis_;
  Harvest harvest_;
  bool with_targets_;
  std::vector<u32> seed_offsets_;
  std::vector<NodeId> seeds_;
  std::vector<i64> limits_;
  FilterTables tables_;
  /// For rules.
  std::unique_ptr<BatchWords> words_;
};

}  // namespace kleene
