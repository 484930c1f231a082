#include "support/random.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace kleene::test {
namespace {

void add_edges(TestGraph& graph, Family family, Random& random) {
  const NodeId nodes = graph.node_count;
  const auto any = [&] { return random.node(graph); };
  // Popular nodes are spread over the numbers, so that ordering by degree has work to do.
  const auto popular = [&] {
    return static_cast<NodeId>(random.below(random.below(any() + 1) + 1) * 7919 % nodes);
  };
  const NodeId fan_out = any();
  const NodeId fan_in = any();
  auto& edges = graph.edges;
  for (NodeId node = 0; node < nodes; ++node) {
    const auto ahead = [&](NodeId most) {
      return static_cast<NodeId>((node + 1 + random.below(most)) % nodes);
    };
    switch (family) {
      case Family::uniform:
        for (int edge = 0; edge < 3; ++edge) edges.push_back({any(), any()});
        break;
      case Family::skewed:
        for (int edge = 0; edge < 8; ++edge) edges.push_back({popular(), popular()});
        break;
      case Family::deep:
        edges.push_back({node, ahead(2)});
        if (node % 3 == 0) edges.push_back({ahead(3), node});
        if (node % 2 == 0) edges.push_back({node, ahead(1)});
        break;
      case Family::symmetric:
        for (int edge = 0; edge < 2; ++edge) edges.push_back({any(), any()});
        break;
      case Family::hubs:
        if (random.below(16) != 0) edges.push_back({fan_out, node});
        if (random.below(16) != 0) edges.push_back({node, fan_in});
        edges.push_back({node, node % 4 == 0 ? fan_out : any()});
        break;
      case Family::acyclic:
        for (int edge = 0; edge < 3; ++edge) {
          if (const NodeId next = ahead(nodes / 8 + 1); next > node) edges.push_back({next, node});
        }
        break;
      case Family::edgeless:
        break;
    }
  }
  if (family == Family::acyclic || family == Family::edgeless) return;
  for (NodeId extra = 0; extra <= nodes / 32; ++extra) {
    const NodeId looped = any();
    edges.push_back({looped, looped});
    edges.push_back(Edge(edges[random.below(edges.size())]));
  }
}

Number random_weight(Weighting weighting, Random& random) {
  const auto below = [&](std::uint64_t bound) {
    return static_cast<std::int64_t>(random.below(bound));
  };
  switch (weighting) {
    case Weighting::none:
      return std::int64_t{1};
    case Weighting::small:
    case Weighting::negative:
      return below(10);
    case Weighting::medium:
      return below(1 << 16);
    case Weighting::large:
      return below(std::uint64_t{1} << 32);
    case Weighting::huge:
      return below(std::uint64_t{1} << (10 * (1 + random.below(4))));
    case Weighting::negative_real:
      // Eighths add exactly, so rounding cannot make a cycle negative.
      return static_cast<double>(below(80)) / 8;
    case Weighting::real:
      break;
  }
  const std::int64_t draw = below(32);
  if (draw < 2) return draw == 0 ? 0.0 : std::numeric_limits<double>::infinity();
  return std::ldexp(static_cast<double>(1 + below(1000)) / 997, static_cast<int>(draw) - 24);
}

/// Adding the difference of two node potentials to each edge leaves every cycle's weight as it was.
void shift_by_potentials(TestGraph& graph, Random& random) {
  std::vector<int> potential(graph.node_count);
  for (int& value : potential) value = static_cast<int>(random.below(20));
  for (Edge& edge : graph.edges) {
    std::visit([&](auto& weight) { weight += potential[edge.src] - potential[edge.dst]; },
               edge.weight);
  }
}

Number random_limit(const TestGraph& graph, Analysis analysis, Random& random) {
  const auto edges = static_cast<std::int64_t>(random.below(7));
  if (analysis != Analysis::distances || graph.edges.empty()) return edges;
  const Number& weight = graph.edges[random.below(graph.edges.size())].weight;
  if (const auto* integer = std::get_if<std::int64_t>(&weight)) return edges * std::abs(*integer);
  return static_cast<double>(edges) * std::min(std::abs(std::get<double>(weight)), 1e6);
}

}  // namespace

std::vector<NodeId> Random::nodes(const TestGraph& graph, std::size_t count) {
  std::vector<NodeId> drawn(count);
  for (NodeId& one : drawn) one = node(graph);
  return drawn;
}

TestGraph random_graph(const GraphRecipe& recipe) {
  constexpr std::array family_names{"uniform", "skewed",  "deep",    "symmetric",
                                    "hubs",    "acyclic", "edgeless"};
  constexpr std::array weighting_names{"none", "small",    "medium", "large",
                                       "huge", "negative", "real",   "negative_real"};
  TestGraph graph{
      .name = fmt::format("random_graph({{Family::{}, {}, Weighting::{}, {}, {}}})",
                          family_names.at(static_cast<int>(recipe.family)), recipe.node_count,
                          weighting_names.at(static_cast<int>(recipe.weighting)),
                          recipe.label_count, recipe.seed),
      .node_count = recipe.node_count};
  if (recipe.weighting != Weighting::none) {
    graph.weights = recipe.weighting >= Weighting::real ? WeightKind::real : WeightKind::integer;
  }
  for (LabelId label = 0; label < recipe.label_count; ++label) {
    graph.labels.emplace_back(label / 26 + 1, static_cast<char>('a' + label % 26));
  }
  if (graph.node_count == 0) return graph;

  Random random(recipe.seed);
  add_edges(graph, recipe.family, random);
  for (Edge& edge : graph.edges) {
    edge.weight = random_weight(recipe.weighting, random);
    if (recipe.label_count > 0) edge.label = random.below(recipe.label_count);
  }
  if (recipe.family == Family::symmetric) {
    for (const Edge& edge : std::vector(graph.edges)) {
      graph.edges.push_back({edge.dst, edge.src, edge.weight, edge.label});
    }
  }
  if (recipe.weighting == Weighting::negative || recipe.weighting == Weighting::negative_real) {
    shift_by_potentials(graph, random);
  }
  for (std::size_t left = graph.edges.size(); left > 1; --left) {
    std::swap(graph.edges[left - 1], graph.edges[random.below(left)]);
  }
  return graph;
}

Restrictions random_restrictions(const TestGraph& graph, Analysis analysis, unsigned kinds,
                                 Random& random) {
  Restrictions restrictions;
  if ((kinds & with_targets) != 0) restrictions.to = random.nodes(graph, random.below(12));
  if ((kinds & with_labels) != 0 && !graph.labels.empty()) {
    restrictions.labels.emplace();
    for (LabelId label = 0; label < graph.labels.size(); ++label) {
      if (random.below(4) != 0) restrictions.labels->push_back(label);
    }
  }
  if ((kinds & with_avoid) != 0) {
    restrictions.avoid = random.nodes(graph, random.below(graph.node_count / 8 + 2));
  }
  if ((kinds & with_cut) != 0 && !graph.edges.empty()) {
    restrictions.cut.emplace(random.below(graph.edges.size() / 8 + 2));
    for (Cut& cut : *restrictions.cut) {
      const Edge& edge = graph.edges[random.below(graph.edges.size())];
      cut = {edge.src, edge.dst};
      if (!graph.labels.empty() && random.below(2) == 0) cut.label = edge.label;
    }
  }
  if ((kinds & with_limit) != 0) restrictions.limit = random_limit(graph, analysis, random);
  return restrictions;
}

}  // namespace kleene::test
