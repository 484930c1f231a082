#pragma once

#include "graph/graph_data.hpp"

namespace kleene {

/// The stored edges at either end of a node. Unlike a layout, it knows which edge each arc is.
class Incidence {
 public:
  /// The edges into each node are listed once for a graph, and kept with it. Without
  /// `edges_in`, only edges that leave a node forwards may be asked for.
  Incidence(const GraphData& graph, unsigned threads, bool edges_in = true);

  /// Calls `visit(other_end, edge, backward)` for each arc that leaves `node`, or enters it, when
  /// edges are walked in this direction. `edge` indexes `GraphData::edges`.
  template <class Visit>
  void for_each(NodeId node, Direction direction, bool leaving, Visit visit) const {
    const auto walk = [&](const Adjacency& arcs, bool backward, auto edge_of) {
      const NodeId* const ends = arcs.neighbours.data();
      for (EdgeIndex at = arcs.offsets[node], end = arcs.offsets[node + 1]; at < end; ++at) {
        visit(ends[at], edge_of(at), backward);
      }
    };
    if (uses_out(direction, leaving)) walk(out_, !leaving, [](EdgeIndex at) { return at; });
    if (uses_out(direction, !leaving)) {
      walk(*in_, leaving, [narrow = narrow_edges_, wide = wide_edges_](EdgeIndex at) {
        return narrow != nullptr ? narrow[at] : static_cast<EdgeIndex>(wide[at]);
      });
    }
  }

  EdgeIndex degree(NodeId node, Direction direction, bool leaving) const {
    return (uses_out(direction, leaving) ? out_.offsets[node + 1] - out_.offsets[node] : 0) +
           (uses_out(direction, !leaving) ? in_->offsets[node + 1] - in_->offsets[node] : 0);
  }

  [[gnu::always_inline]] void prefetch(NodeId node, Direction direction, bool leaving) const {
    if (uses_out(direction, leaving))
      __builtin_prefetch(out_.neighbours.data() + out_.offsets[node]);
    if (uses_out(direction, !leaving))
      __builtin_prefetch(in_->neighbours.data() + in_->offsets[node]);
  }

 private:
  static bool uses_out(Direction direction, bool leaving) {
    return direction != (leaving ? Direction::reverse : Direction::forward);
  }

  const Adjacency& out_;
  const Adjacency* in_ = nullptr;
  /// One of the two has the stored edge of each arc of `in_`.
  const u32* narrow_edges_ = nullptr;
  const i64* wide_edges_ = nullptr;
};

}  // namespace kleene
