#pragma once

#include <span>
#include <vector>

#include "analysis/closure/dag.hpp"
#include "analysis/closure/means.hpp"

namespace kleene {

/// For each node, the sum of the weights of all it reaches, itself included. The weights sum to
/// less than 2^32.
std::vector<u32> weight_below(const Dag& dag, std::span<const u32> weights, ClosureMeans& means);

/// The same for all that reach it.
std::vector<u32> weight_above(const Dag& dag, std::span<const u32> weights, ClosureMeans& means);

}  // namespace kleene
