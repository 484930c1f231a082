#pragma once

#include <vector>

#include "analysis/cfl/unfolding.hpp"

namespace kleene::grammar {

struct Reduction {
  SetSystem system;
  /// The joins of box 0, each with `left` as a place in `system.wanted`.
  std::vector<SetSystem::Join> top_joins;
};

/// The least system that says where the calls of box 0 return.
Reduction reduce(const Unfolding& cells, const Control* control);

}  // namespace kleene::grammar
