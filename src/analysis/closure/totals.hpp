#pragma once

#include <span>
#include <vector>

#include "analysis/closure/dag.hpp"

namespace kleene {

struct ClosureMeans {
  /// For intervals or bit rows. One thread's rows are used even if they take more.
  u64 bytes = 0;
  unsigned threads = 0;
  const Control* control = nullptr;
};

/// For each node, the sum of the weights of all it reaches, itself included. The weights sum to
/// less than 2^32.
std::vector<u32> weight_below(const Dag& dag, std::span<const u32> weights,
                              const ClosureMeans& means);

/// The same for all that reach it.
std::vector<u32> weight_above(const Dag& dag, std::span<const u32> weights,
                              const ClosureMeans& means);

}  // namespace kleene
