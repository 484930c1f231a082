// Serial solvers that check timed answers. They share nothing with the engine but the stored edges.
#pragma once

#include <span>
#include <string_view>

#include "kleene/engine.hpp"

namespace kleene::bench {

inline double as_real(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

/// Breadth-first search or Dijkstra's, forwards, with every restriction but a pattern.
Summary solve_serially(const Graph& graph, const Query& query, Analysis analysis);

/// The first node of each node's weak component, by union-find.
std::vector<NodeId> weak_components_serially(const Graph& graph);

/// Throws unless the two agree: exactly, but for the rounding in a sum of floats.
void require_same(const Summary& found, const Summary& expected, std::size_t query,
                  std::string_view judge);

}  // namespace kleene::bench
