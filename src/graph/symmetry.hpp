#pragma once

#include "graph/adjacency.hpp"

namespace kleene {

/// Whether the arcs, with the weights and codes given, are the same multiset when turned round.
/// A wrong yes takes a collision of 128-bit hashes under a random seed.
bool equals_transpose(const Adjacency& arcs, unsigned threads);

}  // namespace kleene
