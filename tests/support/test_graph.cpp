#include "support/test_graph.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

namespace kleene::test {

const Graph& TestGraph::graph() const {
  if (built) return *built;
  std::vector<NodeId> sources;
  std::vector<NodeId> targets;
  std::vector<LabelId> edge_labels;
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  for (const Edge& edge : edges) {
    sources.push_back(edge.src);
    targets.push_back(edge.dst);
    if (!labels.empty()) edge_labels.push_back(edge.label);
    if (weights == WeightKind::integer) integers.push_back(std::get<std::int64_t>(edge.weight));
    if (weights == WeightKind::real) reals.push_back(std::get<double>(edge.weight));
  }
  EdgeColumns columns{.node_count = node_count,
                      .sources = sources,
                      .targets = targets,
                      .labels = edge_labels,
                      .label_names = labels};
  if (weights == WeightKind::integer) columns.weights = std::span<const std::int64_t>(integers);
  if (weights == WeightKind::real) columns.weights = std::span<const double>(reals);
  return built.emplace(Graph::from_edges(columns));
}

std::vector<NodeId> TestGraph::all_nodes() const {
  std::vector<NodeId> nodes(node_count);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

TestGraph parse_graph(std::string_view edges, NodeId node_count) {
  TestGraph graph{.name = std::string(edges), .node_count = node_count};
  std::vector<std::string> weights;
  std::istringstream words(graph.name);
  for (std::string word; words >> word;) {
    const std::size_t arrow = word.find('>');
    const std::size_t dash = word.find('-');
    const std::size_t colon = word.find(':');
    Edge edge{static_cast<NodeId>(std::stoul(word)),
              static_cast<NodeId>(std::stoul(word.substr(arrow + 1)))};
    if (dash < arrow) {
      const std::string label = word.substr(dash + 1, arrow - dash - 1);
      edge.label = std::ranges::find(graph.labels, label) - graph.labels.begin();
      if (edge.label == graph.labels.size()) graph.labels.push_back(label);
    }
    weights.push_back(colon == std::string::npos ? "1" : word.substr(colon + 1));
    if (colon != std::string::npos) {
      const bool real = weights.back().find_first_not_of("-0123456789") != std::string::npos;
      graph.weights = std::max(graph.weights, real ? WeightKind::real : WeightKind::integer);
    }
    graph.node_count = std::max({graph.node_count, edge.src + 1, edge.dst + 1});
    graph.edges.push_back(edge);
  }
  for (std::size_t row = 0; row < weights.size(); ++row) {
    graph.edges[row].weight = graph.weights == WeightKind::real
                                  ? Number(std::stod(weights[row]))
                                  : Number(std::int64_t{std::stoll(weights[row])});
  }
  return graph;
}

}  // namespace kleene::test
