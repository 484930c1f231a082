#include "analysis/closure/dag.hpp"

#include "core/cancel.hpp"
#include "core/parallel.hpp"
#include "graph/strong_components.hpp"

namespace kleene {
namespace {

/// Nodes and arcs.
constexpr u64 task_items = 1 << 18;
constexpr EdgeIndex nowhere = ~EdgeIndex{0};

}  // namespace

Condensation condense(const Adjacency& arcs, unsigned threads, const Control* control) {
  StrongComponents strong = strong_components_in_parallel(arcs, threads, control);
  std::vector<NodeId>& component_of = strong.of_node;
  for (NodeId& component : component_of) component = strong.count - 1 - component;
  const auto node_count = static_cast<NodeId>(component_of.size());
  const auto for_each_node = [&](auto visit) {
    const u64 tasks = (node_count + arcs.neighbours.size()) / task_items + 1;
    parallel_for(node_count, node_count / tasks + 1, threads, [&](u64 begin, u64 end) {
      throw_if_cancelled(control);
      for (u64 node = begin; node < end; ++node) visit(static_cast<NodeId>(node));
    });
  };

  // First how many of each node's arcs leave its component, and then where they go in the result.
  const auto places = Array<EdgeIndex>::uninitialised(node_count);
  for_each_node([&](NodeId node) {
    const auto leaves = [&](NodeId next) { return component_of[next] != component_of[node]; };
    places[node] = static_cast<EdgeIndex>(std::ranges::count_if(row_of(arcs, node), leaves));
  });
  const auto offsets = Array<EdgeIndex>::uninitialised(std::size_t{strong.count} + 1);
  std::ranges::fill(offsets, 0);
  std::vector<bool> cyclic(strong.count);
  for (NodeId node = 0; node < node_count; ++node) {
    const EdgeIndex leaving = places[node];
    EdgeIndex& size = offsets[component_of[node] + 1];
    if (leaving != row_of(arcs, node).size()) cyclic[component_of[node]] = true;
    places[node] = leaving != 0 ? size : nowhere;
    size += leaving;
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const auto heads = Array<NodeId>::uninitialised(offsets.back());
  for_each_node([&](NodeId node) {
    if (places[node] == nowhere) return;
    const NodeId own = component_of[node];
    NodeId* head = &heads[offsets[own] + places[node]];
    for (const NodeId next : row_of(arcs, node)) {
      if (component_of[next] != own) *head++ = component_of[next];
    }
  });
  return {{{offsets, heads, {}, {}}}, std::move(component_of), std::move(cyclic)};
}

Dag mirrored(const Dag& dag) {
  const NodeId last = dag.size() - 1;
  return {group_pairs(dag.size(), [&](auto add) {
    for (NodeId node = 0; node < dag.size(); ++node) {
      for (const NodeId next : dag.after(node)) add(last - next, last - node);
    }
  })};
}

}  // namespace kleene
