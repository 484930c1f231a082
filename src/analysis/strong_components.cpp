// Tarjan's search with one word for each node (Pearce, "A space-efficient algorithm for finding
// strongly connected components", 2016), on a stack of its own so that depth is no danger.
#include "analysis/strong_components.hpp"

#include <algorithm>

#include "core/cancel.hpp"

namespace kleene {
namespace {

struct Frame {
  const NodeId* next;
  NodeId node;
  NodeId entered;
};

}  // namespace

StrongComponents strong_components(const Adjacency& arcs, const Control* control) {
  const auto node_count = static_cast<NodeId>(arcs.offsets.size() - 1);
  const auto row = [&](NodeId node) { return arcs.neighbours.data() + arcs.offsets[node]; };
  // 0 before a node is entered; then the earliest entry it is known to reach; at last the
  // complement of its component, which is above every entry and so lowers nobody's mark.
  std::vector<NodeId> marks(node_count);
  std::vector<Frame> path;
  std::vector<NodeId> waiting;
  NodeId entries = 0;
  NodeId count = 0;

  const auto enter = [&](NodeId node) {
    marks[node] = ++entries;
    path.push_back({row(node), node, entries});
    if (entries % 65536 == 0) throw_if_cancelled(control);
  };

  for (NodeId root = 0; root < node_count; ++root) {
    if (marks[root] == 0) enter(root);
    while (!path.empty()) {
      Frame& frame = path.back();
      const NodeId* const end = row(frame.node + 1);
      const NodeId* next = frame.next;
      NodeId lowest = marks[frame.node];
      for (; next != end && marks[*next] != 0; ++next) lowest = std::min(lowest, marks[*next]);
      marks[frame.node] = lowest;
      if (next != end) {
        // The arc is read again on the way back, for the mark of its head.
        frame.next = next;
        enter(*next);
        continue;
      }
      if (lowest < frame.entered) {
        waiting.push_back(frame.node);
      } else {
        for (; !waiting.empty() && marks[waiting.back()] >= lowest; waiting.pop_back()) {
          marks[waiting.back()] = ~count;
        }
        marks[frame.node] = ~count++;
      }
      path.pop_back();
    }
  }
  for (NodeId& mark : marks) mark = ~mark;
  return {count, std::move(marks)};
}

}  // namespace kleene
