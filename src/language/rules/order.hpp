#pragma once

#include <optional>
#include <vector>

#include "language/rules/binding.hpp"

namespace kleene::rules {

/// Set if no rule ever gives a `min` or `max` state a value better than the one at `src`, so that
/// the best values may go first, as in Dijkstra's algorithm. It is then a guess at how much worse
/// one edge makes a value.
std::optional<double> priority_step(const Binding& binding, const Facts& facts, u32 state);

/// The first few states of a cell that have such an order.
std::vector<u32> leading_states(const Binding& binding, const Facts& facts);

}  // namespace kleene::rules
