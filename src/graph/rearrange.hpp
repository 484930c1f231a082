// Ways to rearrange arcs. Each carries the weights and codes it is given, keeps parallel arcs in
// their order, and gives the same arrays for any number of threads.
#pragma once

#include <span>

#include "graph/adjacency.hpp"

namespace kleene {

/// Every arc turned round, with its code unchanged. Rows are sorted.
Adjacency transpose(const Adjacency& arcs, unsigned threads);

/// Each node's arcs of `first`, then those of `second`. Both have the same columns.
Adjacency concatenate(const Adjacency& first, const Adjacency& second, unsigned threads);

/// Node `to_user[v]` becomes `v`. Rows are sorted.
Adjacency renumber(const Adjacency& arcs, std::span<const NodeId> to_user,
                   std::span<const NodeId> from_user, unsigned threads);

/// The codes of the same arcs walked the other way.
Array<const u32> flip_codes(const Adjacency& arcs, unsigned threads);

}  // namespace kleene
