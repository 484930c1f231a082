// The plain serial solver that every answer is held against: Bellman-Ford, one query at a time.
#pragma once

#include <optional>
#include <vector>

#include "kleene/engine.hpp"
#include "support/test_graph.hpp"

namespace kleene::test {

/// Query `index` of the request, with the restrictions it leaves out filled in.
Query resolved_query(const Request& request, std::size_t index);

/// The value of each node that the query reports; hops for reach. Patterns are not applied.
/// Throws a `ConvergenceError` if the query reaches a negative cycle.
std::vector<std::optional<Number>> reference_values(const TestGraph& graph, const Query& query,
                                                    Analysis analysis, Direction direction);

/// Rows, summaries, counts for each node and the count, all at once.
Answer reference_answer(const TestGraph& graph, const Request& request);

}  // namespace kleene::test
