// Graphs as plain lists of edges, which the reference solver reads without the library's help.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kleene/graph.hpp"

namespace kleene::test {

struct Edge {
  NodeId src = 0;
  NodeId dst = 0;
  /// A double if, and only if, the graph's weights are real.
  Number weight = std::int64_t{1};
  LabelId label = 0;
};

struct TestGraph {
  /// Enough to make the graph again; failures print it.
  std::string name{};
  NodeId node_count = 0;
  std::vector<Edge> edges{};
  WeightKind weights = WeightKind::none;
  /// Empty for an unlabelled graph.
  std::vector<std::string> labels{};

  /// Built at the first call, so finish the edges before it.
  const Graph& graph() const;
  std::vector<NodeId> all_nodes() const;

  mutable std::optional<Graph> built{};
};

/// Edges such as `0>1`, `0>1:4`, `0>1:1e-12` and `0-a>1`, with spaces between them. There are at
/// least `node_count` nodes.
TestGraph parse_graph(std::string_view edges, NodeId node_count = 0);

}  // namespace kleene::test
