// Union-find in the manner of Afforest (Sutton, Ben-Nun and Barak, 2018): two arcs of each node
// gather most of the largest component, whose other arcs then need not be read. In a shallow graph
// `find_giant` gathers it sooner.
//
// A node's parent is never above it, so there are no cycles and each root is its tree's first node.
#include "backend/cpu/components.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <vector>

#include "backend/cpu/bitmap.hpp"
#include "backend/cpu/giant.hpp"
#include "core/vector_isa.hpp"

namespace kleene::cpu {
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

/// The nodes or arcs that one step takes.
constexpr u32 stretch = 1024;

/// Lists those from `base` on that pass, by their distance from it. The tests come without a
/// branch, so that their cache misses overlap.
template <class Index, class Test>
std::span<const u32> select(Index base, Index count, Test test, std::array<u32, stretch>& room) {
  const auto size = static_cast<u32>(std::min<Index>(stretch, count - base));
  u32* last = room.data();
  for (u32 first = 0; first < size; first += 64) {
    u64 passed = 0;
    const u32 end = std::min(size - first, 64U);
#pragma GCC unroll 8
    for (u32 bit = 0; bit < end; ++bit) passed |= u64{test(base + first + bit)} << bit;
    last = list_bits(passed, first / 64, last);
  }
  return {room.data(), last};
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
  std::array<u32, stretch> room;
#pragma omp for schedule(static)
  for (NodeId base = 0; base < node_count; base += stretch) {
    for (const u32 at : select(base, node_count, apart, room))
      forest.try_to_unite(base + at, others[base + at]);
  }
}

/// Joins along every arc of the nodes that are `outside` the largest tree.
template <class Test>
void finish(const Adjacency& arcs, Forest forest, Test outside) {
  const auto node_count = static_cast<NodeId>(arcs.offsets.size() - 1);
  const EdgeIndex* offsets = arcs.offsets.data();
  const NodeId* heads = arcs.neighbours.data();
  const auto open = [=](NodeId node) {
    const bool linked = offsets[node + 1] != offsets[node];
    return outside(node) && linked;
  };
  const auto join = [=](NodeId node) {
    const NodeId root = forest.root(node);
    if (!outside(node)) return;
    for (EdgeIndex arc = offsets[node], end = offsets[node + 1]; arc < end; ++arc) {
      if (forest.grandparent(heads[arc]) != root) forest.unite(node, heads[arc]);
    }
  };
  std::array<u32, stretch> room;
#pragma omp for schedule(dynamic, 16)
  for (NodeId base = 0; base < node_count; base += stretch) {
    vectorised([&] {
      const std::span<const u32> listed = select(base, node_count, open, room);
      for (const u32 at : listed) fetch_soon(heads + offsets[base + at]);
      for (const u32 at : listed) join(base + at);
    });
  }
}

/// Makes the `giant` one tree, and each other node its own.
void plant_giant(std::span<const u64> giant, std::span<NodeId> parents) {
  const auto root = static_cast<NodeId>(first_bit(giant));
#pragma omp for schedule(static)
  for (NodeId node = 0; node < static_cast<NodeId>(parents.size()); ++node)
    parents[node] = node - (node - root) * test_bit(giant.data(), node);
}

/// Joins along every arc whose head is outside the `giant`.
void join_outskirts(const Adjacency& arcs, const u64* giant, Forest forest) {
  const NodeId* heads = arcs.neighbours.data();
  const EdgeIndex arc_count = arcs.neighbours.size();
  const auto outside = [=](EdgeIndex arc) { return test_bit(giant, heads[arc]) == 0; };
  std::array<u32, stretch> room;
  constexpr EdgeIndex task = EdgeIndex{256} * stretch;
#pragma omp for schedule(dynamic)
  for (EdgeIndex first = 0; first < arc_count; first += task) {
    const EdgeIndex* row_end = &*std::ranges::upper_bound(arcs.offsets, first);
    vectorised([&] {
      for (EdgeIndex base = first; base < std::min(first + task, arc_count); base += stretch) {
        for (const u32 at : select(base, arc_count, outside, room)) {
          while (*row_end <= base + at) ++row_end;
          forest.unite(static_cast<NodeId>(row_end - arcs.offsets.data() - 1), heads[base + at]);
        }
      }
    });
  }
}

}  // namespace

NodeId join_components(const Layout& layout, const ComponentsJob& job, std::span<NodeId> scratch,
                       unsigned threads) {
  const Adjacency& arcs = layout.push;
  const NodeId node_count = layout.node_count;
  const bool named = !job.first_nodes.empty();
  const std::span<NodeId> parents = named ? job.first_nodes : scratch.last(node_count);
  const Forest forest(parents);
  const bool large = node_count > 16384;
  const std::vector<u64> giant = large ? find_giant(layout, threads) : std::vector<u64>();
  NodeId skipped = no_node;
  NodeId count = 0;

#pragma omp parallel num_threads(threads) if (large) reduction(+ : count)
  {
    if (giant.empty()) {
      plant(arcs, forest, scratch.first(node_count));
      join_others(forest, scratch.first(node_count));
#pragma omp single
      if (job.symmetric) skipped = largest_tree(forest, arcs.neighbours);
      finish(arcs, forest, [=](NodeId node) { return forest.grandparent(node) != skipped; });
    } else {
      plant_giant(giant, parents);
      finish(arcs, forest,
             [bits = giant.data()](NodeId node) { return test_bit(bits, node) == 0; });
      if (!job.symmetric) join_outskirts(arcs, giant.data(), forest);
    }
#pragma omp for schedule(static) firstprivate(forest, named) nowait
    for (NodeId node = 0; node < node_count; ++node) {
      count += (named ? forest.flatten(node) : forest.parent(node)) == node ? 1 : 0;
    }
  }
  return count;
}

}  // namespace kleene::cpu
