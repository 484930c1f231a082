#pragma once

#include <vector>

#include "graph/graph_data.hpp"
#include "kleene/control.hpp"
#include "kleene/query.hpp"

namespace kleene {

/// The nodes in reverse postorder, in which only edges that close a cycle lead back.
class FlowOrder {
 public:
  /// Found once for a graph, and kept with it. Null if more edges than these lead back, loops
  /// included. The search stops as soon as that shows.
  static const FlowOrder* of(const GraphData& graph, EdgeIndex most_back_edges,
                             const Control* control);

  /// The most edges on a path without back edges.
  u32 depth() const { return depth_; }

  /// A walk in reverse takes the order from its end.
  NodeId rank(NodeId node, Direction direction) const { return turned(finished_[node], direction); }
  NodeId node(NodeId rank, Direction direction) const { return nodes_[turned(rank, direction)]; }

 private:
  void find(const Adjacency& edges, EdgeIndex most_back_edges, const Control* control);
  NodeId turned(NodeId place, Direction direction) const {
    return direction == Direction::reverse ? place : static_cast<NodeId>(nodes_.size()) - 1 - place;
  }

  /// In postorder, and each node's place there.
  std::vector<NodeId> nodes_;
  std::vector<NodeId> finished_;
  EdgeIndex back_edges_ = 0;
  u32 depth_ = 0;
};

}  // namespace kleene
