#pragma once

#include "backend/set_system.hpp"

namespace kleene::cpu {

SetSolution solve_sets(const SetJob& job, unsigned threads);

}  // namespace kleene::cpu
