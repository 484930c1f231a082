// Lay the nodes on a line in the order in which a depth-first search finishes them, each as long as
// its weight. What a node reaches is then a few intervals if the graph is much like a forest: one
// for a chain of any length (Agrawal, Borgida and Jagadish, 1989).
#include "analysis/closure/intervals.hpp"

#include "analysis/strong_components.hpp"
#include "core/cancel.hpp"

namespace kleene {
namespace {

/// Intervals that may be read for each node and arc, on average.
constexpr u64 patience = 4;

struct Interval {
  u32 begin;
  u32 end;
};

/// Where each node's stretch of the line begins. The search starts from nodes that nothing reaches,
/// since those come first.
std::vector<u32> lay_out(const Dag& dag, std::span<const u32> weights, const Control* control) {
  std::vector<u32> places = strong_components(dag.arcs, control).of_node;
  std::vector<u32> begins(dag.size());
  for (NodeId node = 0; node < dag.size(); ++node) begins[places[node]] = weights[node];
  std::exclusive_scan(begins.begin(), begins.end(), begins.begin(), 0U);
  for (u32& place : places) place = begins[place];
  return places;
}

/// Sorts the intervals and joins those that meet, in place.
std::span<Interval> coalesce(std::span<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  std::size_t kept = 0;
  for (const Interval next : intervals) {
    if (kept > 0 && next.begin <= intervals[kept - 1].end) {
      intervals[kept - 1].end = std::max(intervals[kept - 1].end, next.end);
    } else {
      intervals[kept++] = next;
    }
  }
  return intervals.first(kept);
}

}  // namespace

std::optional<std::vector<u32>> weight_below_by_intervals(const Dag& dag,
                                                          std::span<const u32> weights, u64 bytes,
                                                          const Control* control) {
  const std::vector<u32> begins = lay_out(dag, weights, control);
  u64 reads_left = patience * (dag.size() + dag.arcs.neighbours.size());
  const auto store = Array<Interval>::uninitialised(std::min(reads_left, bytes / sizeof(Interval)));
  // The last node is stored first: node `v` has `store[ends[v + 1]]` up to `store[ends[v]]`.
  std::vector<u64> ends(std::size_t{dag.size()} + 1);
  std::vector<u32> totals(dag.size());

  for (NodeId node = dag.size(); node-- > 0;) {
    if (node % 65536 == 0) throw_if_cancelled(control);
    const std::span<Interval> room = store.subspan(ends[node + 1]);
    u64 reads = 1;
    for (const NodeId next : dag.after(node)) reads += ends[next] - ends[next + 1];
    if (reads > std::min<u64>(reads_left, room.size())) return std::nullopt;
    reads_left -= reads;

    Interval* end = room.data();
    for (const NodeId next : dag.after(node)) {
      end = std::copy(store.data() + ends[next + 1], store.data() + ends[next], end);
    }
    if (weights[node] != 0) *end++ = {begins[node], begins[node] + weights[node]};
    const std::span<Interval> reached = coalesce({room.data(), end});
    for (const Interval interval : reached) totals[node] += interval.end - interval.begin;
    ends[node] = ends[node + 1] + reached.size();
  }
  return totals;
}

}  // namespace kleene
