#pragma once

#include <tsl/robin_map.h>

#include <vector>

#include "analysis/open_arcs.hpp"
#include "analysis/vertex_keys.hpp"

namespace kleene {

/// Finds the distance of every vertex on a best path to one target, and of few others. No weight
/// may be negative. Between two calls it holds only scratch.
class Corridor {
 public:
  struct Goal {
    NodeId node = 0;
    double distance = 0;
    /// Arcs that may be read.
    u64 allowance = 0;
  };

  /// `keys` must be clear. Returns the arcs read: if that is over the allowance, it gave up.
  u64 measure(const OpenArcs& arcs, std::span<const NodeId> seeds, Goal goal, VertexKeys& keys);
  u64 bytes() const;

 private:
  template <class Weight>
  class Search;

  std::vector<std::pair<i64, u32>> forward_;
  std::vector<std::pair<double, u32>> backward_;
  /// To the target.
  tsl::robin_map<u32, double> remaining_;
};

}  // namespace kleene
