#include "analysis/closure/dag.hpp"

#include "analysis/strong_components.hpp"

namespace kleene {

Condensation condense(const Adjacency& arcs, const Control* control) {
  StrongComponents strong = strong_components(arcs, control);
  std::vector<NodeId>& component_of = strong.of_node;
  for (NodeId& component : component_of) component = strong.count - 1 - component;

  std::vector<bool> cyclic(strong.count);
  Dag dag{group_pairs(strong.count, [&](auto add) {
    for (NodeId node = 0; node < component_of.size(); ++node) {
      const NodeId tail = component_of[node];
      bool inner = false;
      for (const NodeId next : row_of(arcs, node)) {
        if (component_of[next] == tail) {
          inner = true;
        } else {
          add(tail, component_of[next]);
        }
      }
      if (inner) cyclic[tail] = true;
    }
  })};
  return {std::move(dag), std::move(component_of), std::move(cyclic)};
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
