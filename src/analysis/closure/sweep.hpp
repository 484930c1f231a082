// One pass over an acyclic graph, in order, carries a row of bits to everything its seeds reach.
#pragma once

#include <vector>

#include "analysis/closure/dag.hpp"
#include "analysis/rising_set.hpp"
#include "backend/cpu/bit_row.hpp"

namespace kleene {

inline constexpr u32 sweep_lanes = 256;

using SweepRow = cpu::BitRow<sweep_lanes / 64>;

/// Touches only the nodes that some lane reaches.
class Sweep {
 public:
  explicit Sweep(const Dag& dag) : dag_(dag), rows_(dag.size()), pending_(dag.size()) {}

  void seed(NodeId node, u32 lane) {
    rows_[node].set(lane);
    pending_.insert(node);
  }

  /// Calls `visit(node, row)` once for each node reached, which leaves `row(node)` to be cleared.
  template <class Visit>
  void run(Visit visit) {
    pending_.drain([&](NodeId node) {
      const SweepRow row = rows_[node];
      for (const NodeId next : dag_.after(node)) {
        rows_[next] = rows_[next] | row;
        pending_.insert(next);
      }
      visit(node, row);
    });
  }

  const SweepRow& row(NodeId node) const { return rows_[node]; }
  void clear(NodeId node) { rows_[node] = {}; }

 private:
  const Dag& dag_;
  std::vector<SweepRow> rows_;
  RisingSet pending_;
};

}  // namespace kleene
