#pragma once

#include "engine/queries.hpp"
#include "kleene/control.hpp"
#include "kleene/error.hpp"

namespace kleene {

struct NegativeCycle : ConvergenceError {
  NegativeCycle(const std::string& message, std::size_t first_query, NodeId on_cycle)
      : ConvergenceError(message), query(first_query), node(on_cycle) {}

  std::size_t query;
  NodeId node;
};

/// Throws a `NegativeCycle` that names the first query to reach a negative cycle under its
/// restrictions. Once a graph is known to have none at all, this costs nothing.
void refuse_negative_cycles(const Queries& queries, unsigned threads, const Control* control);

}  // namespace kleene
