#pragma once

#include <vector>

#include "analysis/witness/tight_arcs.hpp"

namespace kleene {

/// A breadth-first search from a query's seeds that all its targets share, grown as they ask.
class SourceTree {
 public:
  /// The tree must be clear.
  void plant(TightArcs& arcs, std::span<const NodeId> seeds);
  /// Grows until it holds `target`, or has read `allowance` arcs since it was planted.
  bool reaches(TightArcs& arcs, NodeId target, u64 allowance);
  /// The tree must hold `target`.
  Witness path_to(TightArcs& arcs, NodeId target);
  /// Takes time for what was visited only.
  void clear();
  u64 bytes() const;

 private:
  /// Each counts from 1, and is 0 while unknown.
  struct Marks {
    /// Edges from a seed.
    u32 level;
    /// Its place in `steps_`.
    u32 step;
  };

  void add(u32 place, u32 level);
  Step step_into(TightArcs& arcs, Vertex vertex);

  Array<Marks> marks_;
  std::vector<u32> queue_;
  std::size_t expanded_ = 0;
  u64 arcs_read_ = 0;
  std::vector<Step> steps_;
};

}  // namespace kleene
