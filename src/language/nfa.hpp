// Small nondeterministic automata, and how they are made smaller.
#pragma once

#include <bit>
#include <vector>

#include "portable/types.hpp"

namespace kleene {

/// One bit for each state.
using StateSet = __uint128_t;
inline constexpr u32 max_nfa_states = 128;

constexpr StateSet only(u32 state) { return StateSet{1} << state; }
constexpr bool holds(StateSet states, u32 state) { return (states & only(state)) != 0; }

template <class Visit>
void for_each_state(StateSet states, Visit visit) {
  for (u32 base = 0; states != 0; base += 64, states >>= 64) {
    for (auto word = static_cast<u64>(states); word != 0; word &= word - 1) {
      visit(base + static_cast<u32>(std::countr_zero(word)));
    }
  }
}

/// It has no empty moves.
struct Nfa {
  u32 symbol_count = 0;
  StateSet start = 0;
  StateSet accepting = 0;
  /// For each state, and each symbol, the states that follow.
  std::vector<std::vector<StateSet>> moves{};

  u32 size() const { return static_cast<u32>(moves.size()); }
};

/// An automaton for the same words with few states, of which only state 0 accepts, and at least one
/// starts. `nfa` must leave room for one more state.
Nfa reduce(const Nfa& nfa);

}  // namespace kleene
