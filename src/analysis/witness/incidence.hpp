#pragma once

#include <memory>

#include "graph/graph_data.hpp"

namespace kleene {

/// The stored edges at either end of a node. Unlike a layout, it knows which edge each arc is.
class Incidence {
 public:
  /// The edges into each node are listed once for a graph, and kept with it.
  Incidence(const GraphData& graph, unsigned threads);

  /// Calls `visit(other_end, edge, backward)` for each arc that leaves `node`, or enters it, when
  /// edges are walked in this direction. `edge` indexes `GraphData::edges`.
  template <class Visit>
  void for_each(NodeId node, Direction direction, bool leaving, Visit visit) const {
    if (uses_out(direction, leaving)) {
      for (EdgeIndex at = out_.offsets[node], end = out_.offsets[node + 1]; at < end; ++at) {
        visit(out_.neighbours[at], at, !leaving);
      }
    }
    if (uses_out(direction, !leaving)) {
      for (EdgeIndex at = in_->offsets[node], end = in_->offsets[node + 1]; at < end; ++at) {
        visit(
            in_->neighbours[at],
            narrow_edges_ != nullptr ? narrow_edges_[at] : static_cast<EdgeIndex>(wide_edges_[at]),
            leaving);
      }
    }
  }

  EdgeIndex degree(NodeId node, Direction direction, bool leaving) const {
    return (uses_out(direction, leaving) ? out_.offsets[node + 1] - out_.offsets[node] : 0) +
           (uses_out(direction, !leaving) ? in_->offsets[node + 1] - in_->offsets[node] : 0);
  }

 private:
  static bool uses_out(Direction direction, bool leaving) {
    return direction != (leaving ? Direction::reverse : Direction::forward);
  }

  const Adjacency& out_;
  const Adjacency* in_;
  /// One of the two has the stored edge of each arc of `in_`.
  const u32* narrow_edges_ = nullptr;
  const i64* wide_edges_ = nullptr;
};

}  // namespace kleene
