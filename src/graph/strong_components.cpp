// Tarjan's search with one word for each node (Pearce, "A space-efficient algorithm for finding
// strongly connected components", 2016), on a stack of its own so that depth is no danger.
#include "graph/strong_components.hpp"

#include <algorithm>

#include "core/cancel.hpp"

namespace kleene {
namespace {

/// A smaller graph fits the cache, where the depth-first search is as quick as the sweeps.
constexpr u64 least_arcs_for_a_core = 1 << 19;

class Search {
 public:
  Search(const Adjacency& arcs, const Control* control)
      : offsets_(arcs.offsets.data()),
        heads_(arcs.neighbours.data()),
        control_(control),
        marks_(arcs.offsets.size() - 1) {}

  /// The core stands for one node at the bottom of the path, which has an arc to all it reaches.
  void start_from(const StrongCore& core) {
    const NodeId entered = ++entries_;
    core.members.for_each([&](NodeId node) { marks_[node] = entered; });
    core.reached.for_each([&](NodeId node) {
      if (marks_[node] == 0) search_from(node);
    });
    core.members.for_each([&](NodeId node) { marks_[node] = ~count_; });
    close_component(entered);
  }

  StrongComponents finish() && {
    for (NodeId root = 0; root < marks_.size(); ++root) {
      if (root % 65536 == 0) throw_if_cancelled(control_);
      if (marks_[root] != 0) continue;
      if (has_only_a_few_finished_heads(root)) {
        marks_[root] = ~count_++;
      } else {
        search_from(root);
      }
    }
    for (NodeId& mark : marks_) mark = ~mark;
    return {count_, std::move(marks_)};
  }

 private:
  struct Frame {
    EdgeIndex next;
    NodeId node;
    NodeId entered;
  };

  /// It has no branch on the degree, which in a sparse graph is a guess at every node.
  bool has_only_a_few_finished_heads(NodeId node) const {
    constexpr EdgeIndex few = 3;
    const EdgeIndex begin = offsets_[node];
    const EdgeIndex end = offsets_[node + 1];
    if (end == 0) return true;
    NodeId lowest = ~NodeId{0};
    for (EdgeIndex arc = 0; arc < few; ++arc) {
      lowest = std::min(lowest, marks_[heads_[std::min(begin + arc, end - 1)]]);
    }
    return (end - begin <= few) & ((lowest != 0) | (begin == end));
  }

  void close_component(NodeId entered) {
    for (; !waiting_.empty() && marks_[waiting_.back()] >= entered; waiting_.pop_back()) {
      marks_[waiting_.back()] = ~count_;
    }
    ++count_;
  }

  /// A node goes on the path only if the search goes deeper from it.
  [[gnu::always_inline]] void search_from(NodeId root) {
    NodeId* const marks = marks_.data();
    const NodeId* const heads = heads_;
    NodeId entries = entries_;
    Frame top{offsets_[root], root, marks[root] = ++entries};
    for (NodeId lowest = top.entered;;) {
      const EdgeIndex end = offsets_[top.node + 1];
      for (; top.next != end && marks[heads[top.next]] != 0; ++top.next) {
        lowest = std::min(lowest, marks[heads[top.next]]);
      }
      if (top.next != end) {
        const NodeId head = heads[top.next++];
        marks[top.node] = lowest;
        path_.push_back(top);
        top = {offsets_[head], head, lowest = marks[head] = ++entries};
        if (entries % 65536 == 0) throw_if_cancelled(control_);
        continue;
      }
      if (lowest < top.entered) {
        marks[top.node] = lowest;
        waiting_.push_back(top.node);
      } else {
        marks[top.node] = ~count_;
        close_component(top.entered);
      }
      if (path_.empty()) break;
      top = path_.back();
      path_.pop_back();
      lowest = std::min(lowest, marks[top.node]);
    }
    entries_ = entries;
  }

  const EdgeIndex* offsets_;
  const NodeId* heads_;
  const Control* control_;
  /// 0 before a node is entered; then the earliest entry it is known to reach; at last the
  /// complement of its component, which is above every entry and so lowers nobody's mark.
  std::vector<NodeId> marks_;
  std::vector<Frame> path_;
  std::vector<NodeId> waiting_;
  NodeId entries_ = 0;
  NodeId count_ = 0;
};

}  // namespace

StrongComponents strong_components(const Adjacency& arcs, const Control* control,
                                   const std::optional<StrongCore>& core) {
  Search search(arcs, control);
  if (core) search.start_from(*core);
  return std::move(search).finish();
}

StrongComponents strong_components_in_parallel(const Adjacency& arcs, unsigned threads,
                                               const Control* control) {
  if (arcs.neighbours.size() < least_arcs_for_a_core) return strong_components(arcs, control);
  return strong_components(arcs, control, find_strong_core(arcs, threads, control));
}

}  // namespace kleene
