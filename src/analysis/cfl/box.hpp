// The automaton of one nonterminal: a box of a recursive state machine (Alur and others, "Analysis
// of recursive state machines", 2005).
#pragma once

#include <compare>
#include <vector>

#include "portable/types.hpp"

namespace kleene::grammar {

struct Move {
  enum class Kind : u32 { empty, letter, call };

  u32 from = 0;
  Kind kind = Kind::empty;
  /// A letter is a terminal as `GrammarData` writes it in a rule; a call names a box.
  u32 symbol = 0;
  u32 to = 0;

  auto operator<=>(const Move&) const = default;
};

/// A walk holds an index while it is in states that carry one. It takes the index from the indexed
/// letter by which it enters them, or takes any if it enters by an empty move.
struct Box {
  /// For each state.
  std::vector<bool> carries{};
  std::vector<Move> moves{};
  u32 start = 0;
  u32 final = 0;

  u32 size() const { return static_cast<u32>(carries.size()); }
  u32 add_state(bool carrying) {
    carries.push_back(carrying);
    return size() - 1;
  }
};

/// Merges states, as far as that is cheap to see and keeps the language. Sorts the moves.
void shrink(Box& box);

/// Arden's rule: calls of `self` that open or close the box become loops, so that `A -> x A | A y |
/// A A | z` is `(x* z y*)+`.
void turn_recursion_into_loops(Box& box, u32 self);

}  // namespace kleene::grammar
