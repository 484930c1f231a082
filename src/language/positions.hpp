// Glushkov's construction: a state for each step that a pattern spells out, and no empty moves.
#pragma once

#include <vector>

#include "language/nfa.hpp"
#include "language/pattern.hpp"

namespace kleene {

/// Position 0 is the start. A walk is at any other just after it has taken one of that one's steps.
struct Positions {
  /// They point into the pattern.
  std::vector<std::vector<const Pattern*>> steps{};
  std::vector<StateSet> follow{};
  StateSet accepting = 0;
};

/// Throws an `InputError` as soon as there are more than `max_pattern_steps`.
Positions positions_of(const Pattern& pattern);

}  // namespace kleene
