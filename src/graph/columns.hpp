#pragma once

#include <type_traits>
#include <variant>

#include "graph/adjacency.hpp"

namespace kleene {

/// Calls `use(column)` on the weights, if there are any.
template <class Use>
void visit_weights(const Weights& weights, Use use) {
  std::visit(
      [&]<class Column>(const Column& column) {
        if constexpr (!std::is_same_v<Column, std::monostate>) use(column);
      },
      weights);
}

inline bool has_weights(const Adjacency& arcs) {
  return !std::holds_alternative<std::monostate>(arcs.weights);
}

}  // namespace kleene
