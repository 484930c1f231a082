#pragma once

#include "engine/queries.hpp"
#include "kleene/control.hpp"

namespace kleene {

/// Throws a `ConvergenceError` that names the first query to reach a negative cycle under its
/// restrictions. Once a graph is known to have none at all, this costs nothing.
void refuse_negative_cycles(const Queries& queries, unsigned threads, const Control* control);

}  // namespace kleene
