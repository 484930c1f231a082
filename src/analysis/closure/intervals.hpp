#pragma once

#include <optional>

#include "analysis/closure/dag.hpp"
#include "analysis/closure/means.hpp"

namespace kleene {

/// For each node, the sum of the weights of all it reaches, itself included; they sum to less than
/// 2^32. Gives up rather than take more than linear time, or more than `means.bytes`.
std::optional<std::vector<u32>> weight_below_by_intervals(const Dag& dag,
                                                          std::span<const u32> weights,
                                                          ClosureMeans& means);

}  // namespace kleene
