#pragma once

#include <optional>

#include "language/rules/binding.hpp"

namespace kleene::rules {

/// Set if no rule ever gives a value better than the one at `src`, so that the best values may go
/// first, as in Dijkstra's algorithm. It is then a guess at how much worse one edge makes a value.
std::optional<double> priority_step(const Binding& binding, const Facts& facts);

}  // namespace kleene::rules
