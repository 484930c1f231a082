// Cover the graph with a forest, and lay the nodes on a line, each as long as its weight and each
// subtree in one piece. What a node reaches is then a few intervals if the graph is much like its
// forest: one for a chain of any length (Agrawal, Borgida and Jagadish, 1989).
#include "analysis/closure/intervals.hpp"

#include <utility>

#include "core/cancel.hpp"

namespace kleene {
namespace {

/// Intervals that may be read for each node and arc, on average.
constexpr u64 patience = 16;

struct Interval {
  u32 begin;
  u32 end;
};

/// Each node's parent, or `dag.size()` for a root. The best is the one with the most ancestors, and
/// the arcs that enter the path above a node stand in for their number.
std::vector<NodeId> cover(const Dag& dag) {
  struct Ancestry {
    u32 of_parent = 0;
    u32 arcs_in = 0;
  };
  std::vector<NodeId> parents(dag.size(), dag.size());
  std::vector<Ancestry> ancestry(dag.size());
  for (NodeId node = 0; node < dag.size(); ++node) {
    const u32 own = ancestry[node].of_parent + ancestry[node].arcs_in;
    for (const NodeId next : dag.after(node)) {
      ++ancestry[next].arcs_in;
      if (own < ancestry[next].of_parent) continue;
      ancestry[next].of_parent = own;
      parents[next] = node;
    }
  }
  return parents;
}

/// Where each node's stretch of the line begins.
std::vector<u32> lay_out(const Dag& dag, std::span<const u32> weights) {
  const std::vector<NodeId> parents = cover(dag);
  // First the weight of each subtree; then the start of the part of it that is still free.
  std::vector<u32> places(std::size_t{dag.size()} + 1);
  for (NodeId node = dag.size(); node-- > 0;)
    places[parents[node]] += places[node] += weights[node];
  places.back() = 0;
  for (NodeId node = 0; node < dag.size(); ++node) {
    const u32 subtree = std::exchange(places[node], places[parents[node]]);
    places[parents[node]] += subtree;
  }
  return places;
}

/// Joins `next` to the last of the intervals from `first` to `end` if they meet, or else adds it.
/// Returns the new end.
Interval* extend(const Interval* first, Interval* end, Interval next) {
  if (end == first || next.begin > end[-1].end || end[-1].begin > next.end) {
    *end = next;
    return end + 1;
  }
  end[-1] = {std::min(end[-1].begin, next.begin), std::max(end[-1].end, next.end)};
  return end;
}

std::span<Interval> coalesce(std::span<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  Interval* end = intervals.data();
  for (const Interval next : intervals) end = extend(intervals.data(), end, next);
  return {intervals.data(), end};
}

}  // namespace

std::optional<std::vector<u32>> weight_below_by_intervals(const Dag& dag,
                                                          std::span<const u32> weights,
                                                          ClosureMeans& means) {
  // Each node's place gives way to its total.
  std::vector<u32> totals = lay_out(dag, weights);
  totals.pop_back();
  u64 reads_left = patience * (dag.size() + dag.arcs.neighbours.size());
  const auto store = Array<Interval>::uninitialised(
      std::min({reads_left, means.bytes / sizeof(Interval), u64{~u32{0}}}));
  // The last node is stored first: node `v` has `store[ends[v + 1]]` up to `store[ends[v]]`.
  std::vector<u32> ends(std::size_t{dag.size()} + 1);

  for (NodeId node = dag.size(); node-- > 0;) {
    if (node % 65536 == 0) throw_if_cancelled(means.control);
    const std::span<Interval> room = store.subspan(ends[node + 1]);
    u64 reads = 1;
    for (const NodeId next : dag.after(node)) reads += ends[next] - ends[next + 1];
    if (reads > std::min<u64>(reads_left, room.size())) return std::nullopt;
    reads_left -= reads;

    // A hub's children lie side by side, and so leave little to sort.
    Interval* end = room.data();
    for (const NodeId next : dag.after(node)) {
      for (u64 at = ends[next + 1]; at < ends[next]; ++at)
        end = extend(room.data(), end, store[at]);
    }
    const u32 begin = std::exchange(totals[node], 0);
    if (weights[node] != 0) end = extend(room.data(), end, {begin, begin + weights[node]});
    const std::span<Interval> reached = coalesce({room.data(), end});
    for (const Interval interval : reached) totals[node] += interval.end - interval.begin;
    ends[node] = ends[node + 1] + static_cast<u32>(reached.size());
    means.note_use(ends[node] * sizeof(Interval));
  }
  return totals;
}

}  // namespace kleene
