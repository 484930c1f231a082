// The first step of forward-backward search (Fleischer, Hendrickson and Pinar, 2000): what a pivot
// both reaches and is reached from. Each half sweeps the rows in their order and tests a bitmap, so
// it needs no transpose, runs on all threads, and misses the cache far less than a depth-first
// search. A half stops once a sweep gains little, since that search can then do the rest.
#include "graph/strong_core.hpp"

#include <algorithm>
#include <atomic>

#include "core/cancel.hpp"
#include "core/parallel.hpp"
#include "graph/grouping.hpp"

namespace kleene {
namespace {

constexpr u64 pivot_samples = 256;
constexpr int most_sweeps = 24;
/// A sweep gains little if it adds less than this share of what there was.
constexpr u64 least_gain = 16;
/// A core is not sought among less than this share of the nodes.
constexpr u64 least_share = 16;
constexpr u64 words_in_a_task = 256;

/// Threads only add bits, and one that misses another's bit leaves that work to a later sweep.
u64 load(u64& word) { return std::atomic_ref(word).load(std::memory_order_relaxed); }
void add(u64& word, u64 bits) { std::atomic_ref(word).fetch_or(bits, std::memory_order_relaxed); }
u64 bit_for(NodeId node) { return u64{1} << node % 64; }

/// The head of a typical arc has many arcs in. Of such, it takes the one with the most out.
NodeId choose_pivot(const Adjacency& arcs) {
  NodeId pivot = arcs.neighbours[0];
  for (u64 at = 0; at < arcs.neighbours.size(); at += arcs.neighbours.size() / pivot_samples + 1) {
    const NodeId head = arcs.neighbours[at];
    if (row_of(arcs, head).size() > row_of(arcs, pivot).size()) pivot = head;
  }
  return pivot;
}

/// Moves nodes from `candidates` to `taken`, for as long as that pays, if `take(node)` says so.
/// Returns how many it moved.
template <class Take>
u64 sweep(std::vector<u64>& candidates, std::vector<u64>& taken, unsigned threads,
          const Control* control, Take take) {
  u64 total = 0;
  for (int round = 0; round < most_sweeps; ++round) {
    std::atomic<u64> gained{0};
    parallel_for(taken.size(), words_in_a_task, threads, [&](u64 begin, u64 end) {
      throw_if_cancelled(control);
      u64 count = 0;
      for (u64 word = begin; word < end; ++word) {
        u64 fresh = 0;
        for (u64 left = load(candidates[word]) & ~load(taken[word]); left != 0; left &= left - 1) {
          const auto node =
              static_cast<NodeId>(word * 64 + static_cast<u32>(std::countr_zero(left)));
          if (!take(node)) continue;
          fresh |= bit_for(node);
          ++count;
        }
        if (fresh != 0) add(taken[word], fresh);
      }
      gained += count;
    });
    total += gained;
    if (gained <= total / least_gain) break;
  }
  return total;
}

}  // namespace

std::optional<StrongCore> find_strong_core(const Adjacency& arcs, unsigned threads,
                                           const Control* control) {
  if (arcs.neighbours.empty()) return std::nullopt;
  const u64 node_count = arcs.offsets.size() - 1;
  const NodeId pivot = choose_pivot(arcs);

  std::vector<u64> reached(node_count / 64 + 1);
  std::vector<u64> expanded(reached.size());
  reached[pivot / 64] = bit_for(pivot);
  const auto expand = [&, words = reached.data()](NodeId node) {
    for (const NodeId head : row_of(arcs, node)) {
      if ((load(words[head / 64]) & bit_for(head)) == 0) add(words[head / 64], bit_for(head));
    }
    return true;
  };
  if (sweep(reached, expanded, threads, control, expand) < node_count / least_share) {
    return std::nullopt;
  }

  std::vector<u64> members(reached.size());
  members[pivot / 64] = bit_for(pivot);
  sweep(expanded, members, threads, control, [&, words = members.data()](NodeId node) {
    return std::ranges::any_of(row_of(arcs, node), [&](NodeId head) {
      return (load(words[head / 64]) & bit_for(head)) != 0;
    });
  });
  return StrongCore{{std::move(members)}, {std::move(reached)}};
}

}  // namespace kleene
