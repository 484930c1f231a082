#pragma once

#include <variant>

#include "core/array.hpp"
#include "kleene/types.hpp"
#include "portable/types.hpp"

namespace kleene {

/// The narrowest of these that holds every weight.
using Weights = std::variant<std::monostate, Array<const u8>, Array<const u32>, Array<const i64>,
                             Array<const double>>;

/// Compressed sparse rows: the arcs of node `v` are `offsets[v]` up to `offsets[v + 1]`.
struct Adjacency {
  Array<const EdgeIndex> offsets;
  Array<const NodeId> neighbours;
  Weights weights;
  /// Each arc's `arc_code`. Empty means that all are 0.
  Array<const u32> codes;
};

}  // namespace kleene
