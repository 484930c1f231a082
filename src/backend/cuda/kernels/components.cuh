// Weak components in one cooperative kernel, by the union-find of cpu/components.cpp.
//
// A node's parent is never above it, and any ancestor is as good a parent as another. So plain
// loads may be stale, and the roots that everyone reads stay in L1: one that is a root no longer is
// found out by the compare-and-swap.
#pragma once

#include "backend/cuda/kernels/components_parameters.cuh"
#include "backend/cuda/kernels/team.cuh"

namespace kleene::device {

class Forest {
 public:
  explicit Forest(u32* parents) : parents_(parents) {}

  u32 parent(u32 node) const { return parents_[node]; }
  void hang(u32 node, u32 above) const { parents_[node] = above; }

  /// Halves a long path on the way. Short ones are left, since stores near a root would drive the
  /// line that everyone reads out of L1.
  u32 root(u32 node) const {
    u32 leaps = 0;
    for (u32 above = parent(node); above != node; above = parent(node)) {
      const u32 higher = parent(above);
      if (higher == above) return above;
      if (++leaps > 2) hang(node, higher);
      node = higher;
    }
    return node;
  }

  /// Each step is stored, so threads on one long path leap over each other's progress. Only a
  /// node's own thread writes it, and so the last store stands.
  u32 flatten(u32 node) const {
    u32 top = parent(node);
    for (u32 higher = parent(top); higher != top; higher = parent(top)) {
      top = higher;
      *static_cast<volatile u32*>(parents_ + node) = top;
    }
    return top;
  }

  /// Never waits or tries again, so a race may lose this link or an earlier one.
  void try_to_unite(u32 one, u32 other) const {
    one = parent(one);
    other = parent(other);
    if (one == other) return;
    one = root(one);
    other = root(other);
    if (one != other) atomic_min(parents_ + greatest(one, other), least(one, other));
  }

  void unite(u32 one, u32 other) const {
    one = parent(one);
    other = parent(other);
    while (one != other) {
      one = root(one);
      other = root(other);
      if (one == other) return;
      const u32 later = greatest(one, other);
      other = least(one, other);
      one = atomicCAS(parents_ + later, later, other);
      if (one == later) return;
    }
  }

 private:
  u32* parents_;
};

template <class Offset>
class ComponentFinder {
  using Grid = Team<true>;

 public:
  explicit ComponentFinder(const ComponentsParameters& p)
      : p_(p), offsets_(static_cast<const Offset*>(p.arcs.offsets)), forest_(p.parents) {}

  void run(u32* count) const {
    __shared__ u32 largest;
    for_each_node([&](u32 node) {
      const Pack<u32, 4> arcs = head(node);
      forest_.hang(node, least(node, least(arcs.at[0], arcs.at[1])));
    });
    Grid::meet(p_.barrier);
    flatten_below(p_.node_count);
    Grid::meet(p_.barrier);
    // The trees mostly merge during the first few nodes, and their roots are low ones. Flattening
    // those then spares all later nodes the climb.
    const u32 few = p_.node_count / 16;
    join_second_arcs(0, few);
    Grid::meet(p_.barrier);
    flatten_below(p_.node_count / 4);
    Grid::meet(p_.barrier);
    join_second_arcs(few, p_.node_count);
    Grid::meet(p_.barrier);
    // No root changes in this stage, so all blocks agree on the largest tree.
    if (threadIdx.x < 32) {
      const u32 root = commonest_root();
      if (threadIdx.x == 0) largest = root;
    }
    flatten_below(p_.node_count);
    Grid::meet(p_.barrier);
    if (p_.symmetric) {
      join_rows_outside(largest);
    } else {
      join_all_arcs();
    }
    Grid::meet(p_.barrier);
    name_and_count(count);
  }

 private:
  template <class Visit>
  void for_each_node(Visit visit) const {
    for (u32 node = Grid::thread(); node < p_.node_count; node += Grid::threads()) visit(node);
  }

  Pack<u32, 4> head(u32 node) const {
    return load_constant<Reuse::likely>(reinterpret_cast<const Pack<u32, 4>*>(p_.arcs.heads) +
                                        node);
  }

  void flatten_below(u32 end) const {
    for (u32 node = Grid::thread(); node < end; node += Grid::threads()) forest_.flatten(node);
  }

  /// A link that is lost here is made later, with the rest.
  void join_second_arcs(u32 begin, u32 end) const {
    for (u32 node = begin + Grid::thread(); node < end; node += Grid::threads()) {
      const Pack<u32, 4> arcs = head(node);
      const u32 other = arcs.at[0] < node ? greatest(arcs.at[0], arcs.at[1]) : arcs.at[0];
      if (other != no_node) forest_.try_to_unite(node, other);
    }
  }

  /// Among the heads of 32 evenly spaced arcs. Called by a whole warp.
  u32 commonest_root() const {
    u32 root = p_.arcs.neighbours[p_.arc_count * lane_id() / 32];
    while (forest_.parent(root) != root) root = forest_.parent(root);
    u32 votes = 0;
    for (u32 lane = 0; lane < 32; ++lane) votes += from_lane(root, lane) == root ? 1 : 0;
    return from_lane(root, warp_max(votes * 32 + lane_id()) % 32);
  }

  /// An arc into the skipped tree is joined from its other end.
  void join_rows_outside(u32 skipped) const {
    for (u32 node = Grid::thread(); node - lane_id() < p_.node_count; node += Grid::threads()) {
      Offset begin = 0;
      Offset end = 0;
      if (node < p_.node_count && forest_.parent(node) != skipped) {
        begin = offsets_[node];
        end = offsets_[node + 1];
      }
      const bool light = end - begin <= light_row_arcs;
      for (Offset arc = begin; light && arc < end; ++arc) {
        forest_.unite(node, p_.arcs.neighbours[arc]);
      }
      for (u32 hubs = warp_ballot(!light); hubs != 0; hubs &= hubs - 1) {
        const u32 owner = __ffs(hubs) - 1;
        const u64 last = from_lane(end, owner);
        for (u64 arc = u64{from_lane(begin, owner)} + lane_id(); arc < last; arc += 32) {
          forest_.unite(node - lane_id() + owner, p_.arcs.neighbours[arc]);
        }
      }
    }
  }

  /// Warps take equal runs of arcs, however long the rows are.
  void join_all_arcs() const {
    constexpr u64 run = 1024;
    for (u64 first = Grid::warp() * run; first < p_.arc_count; first += Grid::warps() * run) {
      const u64 end = least(first + run, p_.arc_count);
      const u32 bound = tail_of(lane_id() == 0 ? first : end - 1, 0, p_.node_count - 1);
      const u32 highest = from_lane(bound, 1);
      u32 tail = from_lane(bound, 0);
      for (u64 arc = first + lane_id(); arc < end; arc += 32) {
        tail = tail_of(arc, tail, highest);
        forest_.unite(tail, p_.arcs.neighbours[arc]);
      }
    }
  }

  u32 tail_of(u64 arc, u32 lowest, u32 highest) const {
    while (lowest < highest) {
      const u32 middle = highest - (highest - lowest) / 2;
      if (offsets_[middle] <= arc) {
        lowest = middle;
      } else {
        highest = middle - 1;
      }
    }
    return lowest;
  }

  void name_and_count(u32* count) const {
    __shared__ u32 block_roots;
    if (threadIdx.x == 0) block_roots = 0;
    __syncthreads();
    u32 roots = 0;
    for_each_node([&](u32 node) { roots += forest_.flatten(node) == node ? 1 : 0; });
    roots = warp_sum(roots);
    if (lane_id() == 0) atomicAdd(&block_roots, roots);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(count, block_roots);
  }

  const ComponentsParameters& p_;
  const Offset* offsets_;
  Forest forest_;
};

}  // namespace kleene::device
