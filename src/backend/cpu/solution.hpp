#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/cpu/harvest.hpp"

namespace kleene::cpu {

/// A batch's answer, which its traversals fill in as they end.
class HostSolution final : public Solution {
 public:
  /// `searches` run at once, each with its own counts for the nodes.
  HostSolution(const Layout& layout, const Job& job, unsigned searches);

  Yield yield(u32 first_query, u32 lane_count, unsigned search);
  /// Gives the answer of each query the number that `places` has for it.
  void move_queries(std::span<const u32> places);
  u64 bytes() const;

  std::span<const Tally> tallies() const override { return tallies_; }
  void add_per_node(std::span<u64> counts, Telemetry& telemetry) override;
  void drain(const std::function<void(const Rows&)>& take, Telemetry& telemetry) override;

 private:
  bool real_;
  u64 row_words_;
  Array<const NodeId> to_user_;
  std::vector<Tally> tallies_;
  std::vector<QueryRows> rows_;
  /// For each search. A query may have a row or two, which would not repay a call to the heap.
  struct alignas(64) RowMemory : std::pmr::monotonic_buffer_resource {};
  std::vector<RowMemory> memory_;
  std::optional<std::atomic<i64>> room_;
  std::vector<NodeCounts> per_node_;
};

}  // namespace kleene::cpu
