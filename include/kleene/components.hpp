#pragma once

#include <vector>

#include "kleene/engine.hpp"
#include "kleene/graph.hpp"

namespace kleene {

enum class Connectivity {
  weak,    ///< nodes joined by edges, whichever way they point
  strong,  ///< nodes that all reach each other
};

struct ComponentsRequest {
  Connectivity connectivity = Connectivity::weak;
  /// Leaves `Components::first_nodes` empty, and so reads only the count back from a GPU.
  bool count_only = false;
};

struct Components {
  NodeId count = 0;
  /// For each node, the first node of its component.
  std::vector<NodeId> first_nodes{};
  Report report{};
};

Components components(Engine& engine, const Graph& graph, const ComponentsRequest& request = {},
                      Control* control = nullptr);

}  // namespace kleene
