// Among hubs a search spreads over the whole graph in two or three rounds, but some start a round
// or two later than others, and each round in which any lane spreads costs a sweep of all arcs. So
// a lane that is about to spread waits until the slow ones have caught up, by cheap pushes.
#pragma once

#include "portable/types.hpp"

namespace kleene {

/// After this many rounds all lanes go, ready or not.
inline constexpr u32 most_lining_rounds = 6;

}  // namespace kleene
