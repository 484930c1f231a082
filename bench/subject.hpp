// A graph under test, and its variants.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph_data.hpp"
#include "kleene/graph.hpp"
#include "settings.hpp"

namespace kleene::bench {

class Subject {
 public:
  /// Reads `what` if there is such a path, and otherwise generates it.
  static Subject load(const std::string& what, const Settings& settings);

  /// The same edges under the labels a to h, drawn evenly. Built at the first call.
  const Graph& labelled();
  /// `offsets.u32`, `targets.u32`, `sources.u32` and any integer `weights.u32`, for other programs.
  void export_to(const std::string& folder) const;

  std::string name;
  Graph graph;
  /// At least 4096, repeated if the graph is small.
  std::vector<NodeId> sources;
  double load_ms = 0;

 private:
  explicit Subject(Graph loaded) : graph(std::move(loaded)) {}

  std::optional<Graph> labelled_;
};

/// A well-spread hash, for choices that must be the same on every run.
u64 scramble(u64 first, u64 second);

inline std::span<const NodeId> successors(const Graph& graph, NodeId node) {
  const Adjacency& edges = graph.data()->edges;
  return edges.neighbours.subspan(edges.offsets[node],
                                  edges.offsets[node + 1] - edges.offsets[node]);
}

/// Calls `use` with a function that gives each arc's weight.
template <class Use>
auto with_weights(const Graph& graph, Use use) {
  return std::visit(
      [&]<class Column>(const Column& weights) {
        if constexpr (std::is_same_v<Column, std::monostate>) {
          return use([](EdgeIndex) { return 1; });
        } else {
          return use([&](EdgeIndex arc) { return weights[arc]; });
        }
      },
      graph.data()->edges.weights);
}

}  // namespace kleene::bench
