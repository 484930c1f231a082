#pragma once

#include <vector>

#include "analysis/open_arcs.hpp"
#include "kleene/control.hpp"
#include "kleene/result.hpp"

namespace kleene {

/// The witnesses from everywhere to one target, for queries that may all walk the same arcs.
class TargetTree {
 public:
  static constexpr u64 bytes_per_vertex = 64;

  /// Whether a search from the target finds the witnesses that a search from the seeds would. Sums
  /// of floats depend on their order, and negative weights need the engine.
  static bool suits(const Queries& queries);

  /// Takes one pass over the graph. Refers to its first two arguments.
  TargetTree(const Queries& queries, const OpenArcs& arcs, NodeId target, const Control* control);

  /// The query must report the target.
  Witness path_from(std::span<const NodeId> seeds) const;

 private:
  /// The first arc of a vertex's witness.
  struct Link {
    /// Nodes on the witness; 0 if there is none.
    u32 length = 0;
    /// Its place in the order of witnesses.
    u32 rank = 0;
    Vertex next{};
    EdgeIndex edge = 0;
  };

  template <class Weight>
  void measure(Vertex goal, Weight weight_of, const Control* control);
  template <class Tight>
  void link(Vertex goal, Tight is_tight, const Control* control);

  const GraphData& graph_;
  const OpenArcs& arcs_;
  std::vector<Link> links_;
  /// To the target. Empty without weights.
  std::vector<i64> distances_;
};

}  // namespace kleene
