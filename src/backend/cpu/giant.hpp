#pragma once

#include <vector>

#include "graph/layout.hpp"

namespace kleene::cpu {

/// A bit for each node, set for most of a weak component that has most of the arcs. Empty if the
/// graph has none, or is too deep for a few sweeps to find it.
std::vector<u64> find_giant(const Layout& layout, unsigned threads);

}  // namespace kleene::cpu
