// A grammar rewritten so that as little of it as possible is recursive.
#pragma once

#include <span>
#include <vector>

#include "analysis/cfl/box.hpp"
#include "language/grammar.hpp"

namespace kleene::grammar {

/// Boxes with their states numbered together. A walk begins in box 0, which nothing calls.
struct Machine {
  struct State {
    u32 box = 0;
    bool carries = false;
    bool final = false;
    std::vector<Move> empties{};
    /// By rising letter.
    std::vector<Move> letters{};
    std::vector<Move> calls{};

    /// A walk in this state is of no use unless its next edge matches.
    bool needs_letter() const { return !final && empties.empty() && calls.empty(); }
  };

  std::vector<State> states;
  /// For each box.
  std::vector<u32> starts;
  /// Whether each letter has an index.
  std::vector<bool> indexed;
};

Machine machine_of(const GrammarData& grammar);

}  // namespace kleene::grammar
