#pragma once

#include "backend/set_system.hpp"

namespace kleene::cpu {

SetSolution solve_sets(const SetJob& job, unsigned threads);

/// Also gives the gains. Every entry holds its column from the start, so that the round of a gain
/// is how deep the calls that lead to it must nest, whoever makes them.
SetSolution trace_sets(const SetJob& job, unsigned threads);

}  // namespace kleene::cpu
