#include "analysis/flow_order.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "core/cancel.hpp"

namespace kleene {
namespace {

struct Kept {
  std::mutex mutex;
  /// The most that a search has met.
  EdgeIndex back_edges = 0;
  std::optional<FlowOrder> order;
};

}  // namespace

const FlowOrder* FlowOrder::of(const GraphData& graph, EdgeIndex most_back_edges,
                               const Control* control) {
  Kept& kept = graph.derived.get<Kept>();
  const std::lock_guard lock(kept.mutex);
  if (kept.back_edges > most_back_edges) return nullptr;
  if (kept.order) return &*kept.order;
  FlowOrder order;
  order.find(graph.edges, most_back_edges, control);
  kept.back_edges = order.back_edges_;
  return kept.back_edges > most_back_edges ? nullptr : &kept.order.emplace(std::move(order));
}

/// Depth first, on a stack of its own so that depth is no danger.
void FlowOrder::find(const Adjacency& edges, EdgeIndex most_back_edges, const Control* control) {
  constexpr NodeId on_path = no_node - 1;
  struct Frame {
    EdgeIndex next;
    NodeId node;
  };
  const std::size_t count = edges.offsets.size() - 1;
  finished_.assign(count, no_node);
  nodes_.reserve(count);
  std::vector<u32> depths(count);
  std::vector<Frame> path;
  const auto enter = [&](NodeId node) {
    throw_if_cancelled(control);
    finished_[node] = on_path;
    path.push_back({edges.offsets[node], node});
  };
  for (NodeId root = 0; root < count; ++root) {
    if (finished_[root] == no_node) enter(root);
    while (!path.empty()) {
      auto& [next, node] = path.back();
      if (next == edges.offsets[node + 1]) {
        finished_[node] = static_cast<NodeId>(nodes_.size());
        nodes_.push_back(node);
        depth_ = std::max(depth_, depths[node]);
        path.pop_back();
      } else if (const NodeId head = edges.neighbours[next]; finished_[head] == no_node) {
        // The edge is read again on the way back.
        enter(head);
      } else {
        if (finished_[head] == on_path) {
          if (++back_edges_ > most_back_edges) return;
        } else {
          depths[node] = std::max(depths[node], depths[head] + 1);
        }
        ++next;
      }
    }
  }
}

}  // namespace kleene
