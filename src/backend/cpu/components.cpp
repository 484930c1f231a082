// Union-find in the manner of Afforest (Sutton, Ben-Nun and Barak, 2018): two arcs of each node
// gather most of the largest component, whose other arcs then need not be read.
//
// A node's parent is never above it, so there are no cycles and each root is its tree's first node.
#include "backend/cpu/components.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

namespace kleene {
namespace {

/// Any ancestor is as good a parent as another, so stale reads are harmless and no access needs
/// ordering. Only a root must not change unseen.
class Forest {
 public:
  explicit Forest(std::span<NodeId> parents) : parents_(parents.data()) {}

  NodeId parent(NodeId node) const { return slot(node).load(std::memory_order_relaxed); }
  NodeId grandparent(NodeId node) const { return parent(parent(node)); }
  void hang(NodeId node, NodeId above) const { slot(node).store(above, std::memory_order_relaxed); }

  /// Halves the path on the way.
  NodeId root(NodeId node) const {
    for (NodeId above = parent(node); above != node; above = parent(node)) {
      const NodeId higher = parent(above);
      if (higher == above) return above;
      hang(node, higher);
      node = higher;
    }
    return node;
  }

  /// Not while trees are being united. In rising order the loop all but never runs.
  NodeId flatten(NodeId node) const {
    NodeId top = grandparent(node);
    while (parent(top) != top) top = parent(top);
    hang(node, top);
    return top;
  }

  /// With no atomic exchange, so a race may lose this link or another. All arcs outside the largest
  /// tree are joined again later.
  void try_to_unite(NodeId one, NodeId other) const {
    one = root(one);
    other = root(other);
    if (one != other) hang(std::max(one, other), std::min(one, other));
  }

  void unite(NodeId one, NodeId other) const {
    for (;;) {
      one = root(one);
      other = root(other);
      if (one == other) return;
      NodeId later = std::max(one, other);
      if (slot(later).compare_exchange_weak(later, std::min(one, other),
                                            std::memory_order_relaxed)) {
        return;
      }
    }
  }

 private:
  std::atomic_ref<NodeId> slot(NodeId node) const { return std::atomic_ref(parents_[node]); }

  NodeId* parents_;
};

/// Takes the 64 nodes from `base` on. Their tests come without a branch, so that the cache misses
/// overlap.
template <class Test, class Visit>
void visit_where(NodeId base, NodeId node_count, Test test, Visit visit) {
  u64 passed = 0;
  for (NodeId node = std::min(base + 64, node_count); node-- > base;) {
    passed = passed * 2 + (test(node) ? 1 : 0);
  }
  for (; passed != 0; passed &= passed - 1) {
    visit(base + static_cast<NodeId>(std::countr_zero(passed)));
  }
}

/// The commonest root at the heads of evenly spaced arcs.
NodeId largest_tree(const Forest& forest, std::span<const NodeId> heads) {
  std::array<NodeId, 64> roots{};
  for (std::size_t at = 0; at < roots.size(); ++at) {
    roots[at] = forest.root(heads[at * heads.size() / roots.size()]);
  }
  return *std::ranges::max_element(roots, {},
                                   [&](NodeId root) { return std::ranges::count(roots, root); });
}

/// Hangs each node under the least of itself and its first two neighbours, which takes no atomic
/// operation, and notes the other of the two so that the arcs are fetched only once.
void plant(const Adjacency& arcs, Forest forest, std::span<NodeId> others) {
  constexpr NodeId lookahead = 96;
  const auto node_count = static_cast<NodeId>(others.size());
  const EdgeIndex* offsets = arcs.offsets.data();
  const NodeId* heads = arcs.neighbours.data();
  const EdgeIndex last_arc = arcs.neighbours.size() - 1;
#pragma omp for schedule(static)
  for (NodeId node = 0; node < node_count; ++node) {
    __builtin_prefetch(heads + offsets[std::min(node + lookahead, node_count)]);
    // Masks give `no_node` for a missing neighbour, where a branch would often be mispredicted.
    const EdgeIndex begin = offsets[node];
    const EdgeIndex degree = offsets[node + 1] - begin;
    const NodeId first = heads[std::min(begin, last_arc)] | -NodeId{degree < 1};
    const NodeId second = heads[std::min(begin + 1, last_arc)] | -NodeId{degree < 2};
    forest.hang(node, std::min({node, first, second}));
    const NodeId other = first < node ? std::max(first, second) : first;
    others[node] = other == no_node ? node : other;
  }
#pragma omp for schedule(static)
  for (NodeId node = 0; node < node_count; ++node) forest.flatten(node);
}

/// Each thread keeps the nodes that it planted, whose parents are in its own cache.
void join_others(Forest forest, std::span<const NodeId> others) {
  const auto node_count = static_cast<NodeId>(others.size());
  const auto apart = [=](NodeId node) {
    return forest.grandparent(node) != forest.grandparent(others[node]);
  };
  const auto join = [=](NodeId node) { forest.try_to_unite(node, others[node]); };
#pragma omp for schedule(static)
  for (NodeId base = 0; base < node_count; base += 64) visit_where(base, node_count, apart, join);
}

/// Joins along every arc of the nodes outside the tree of `skipped`.
void finish(const Adjacency& arcs, Forest forest, NodeId skipped) {
  const auto node_count = static_cast<NodeId>(arcs.offsets.size() - 1);
  const EdgeIndex* offsets = arcs.offsets.data();
  const NodeId* heads = arcs.neighbours.data();
  const auto outside = [=](NodeId node) {
    const bool linked = offsets[node + 1] != offsets[node];
    return forest.grandparent(node) != skipped && linked;
  };
  const auto join = [=](NodeId node) {
    const NodeId root = forest.root(node);
    if (root == skipped) return;
    for (EdgeIndex arc = offsets[node], end = offsets[node + 1]; arc < end; ++arc) {
      if (forest.grandparent(heads[arc]) != root) forest.unite(node, heads[arc]);
    }
  };
#pragma omp for schedule(dynamic, 256)
  for (NodeId base = 0; base < node_count; base += 64) visit_where(base, node_count, outside, join);
}

}  // namespace

NodeId join_components(const Adjacency& arcs, const ComponentsJob& job, std::span<NodeId> scratch,
                       unsigned threads) {
  const auto node_count = static_cast<NodeId>(arcs.offsets.size() - 1);
  const bool named = !job.first_nodes.empty();
  const Forest forest(named ? job.first_nodes : scratch.last(node_count));
  NodeId* others = scratch.data();
  NodeId skipped = no_node;
  NodeId count = 0;

#pragma omp parallel num_threads(threads) if (node_count > 16384) reduction(+ : count)
  {
    plant(arcs, forest, {others, node_count});
    join_others(forest, {others, node_count});
#pragma omp single
    if (job.symmetric) skipped = largest_tree(forest, arcs.neighbours);
    finish(arcs, forest, skipped);
#pragma omp for schedule(static) firstprivate(forest, named) nowait
    for (NodeId node = 0; node < node_count; ++node) {
      count += (named ? forest.flatten(node) : forest.parent(node)) == node ? 1 : 0;
    }
  }
  return count;
}

}  // namespace kleene
