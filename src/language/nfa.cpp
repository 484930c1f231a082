// Every state costs a value for each node and query, but finding the smallest automaton is hard. So
// three are tried: the minimal deterministic one, the one that is deterministic read backwards,
// and the given one with equivalent states merged (Ilie and Yu, "Reducing NFAs by invariant
// equivalences", 2003). `a*/b*` needs the second, and the third cannot blow up.
#include "language/nfa.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

namespace kleene {
namespace {

constexpr u32 dropped = ~0U;

Nfa blank(u32 size, u32 symbol_count) {
  return {.symbol_count = symbol_count,
          .moves = std::vector(size, std::vector<StateSet>(symbol_count))};
}

StateSet image(StateSet states, const std::vector<u32>& names) {
  StateSet renamed = 0;
  for_each_state(states, [&](u32 state) {
    if (names[state] != dropped) renamed |= only(names[state]);
  });
  return renamed;
}

/// States that get the same name are merged.
Nfa renamed(const Nfa& nfa, const std::vector<u32>& names, u32 size) {
  Nfa result = blank(size, nfa.symbol_count);
  result.start = image(nfa.start, names);
  result.accepting = image(nfa.accepting, names);
  for (u32 state = 0; state < nfa.size(); ++state) {
    if (names[state] == dropped) continue;
    for (u32 symbol = 0; symbol < nfa.symbol_count; ++symbol) {
      result.moves[names[state]][symbol] |= image(nfa.moves[state][symbol], names);
    }
  }
  return result;
}

Nfa reversed(const Nfa& nfa) {
  Nfa result = blank(nfa.size(), nfa.symbol_count);
  result.start = nfa.accepting;
  result.accepting = nfa.start;
  for (u32 state = 0; state < nfa.size(); ++state) {
    for (u32 symbol = 0; symbol < nfa.symbol_count; ++symbol) {
      for_each_state(nfa.moves[state][symbol],
                     [&](u32 next) { result.moves[next][symbol] |= only(state); });
    }
  }
  return result;
}

StateSet reachable(const Nfa& nfa) {
  StateSet seen = 0;
  for (StateSet fresh = nfa.start; fresh != 0;) {
    seen |= fresh;
    StateSet next = 0;
    for_each_state(fresh, [&](u32 state) {
      for (const StateSet after : nfa.moves[state]) next |= after;
    });
    fresh = next & ~seen;
  }
  return seen;
}

/// Keeps the states that lie on the way from a start to an accepting state.
Nfa trimmed(const Nfa& nfa) {
  std::vector<u32> names(nfa.size(), dropped);
  u32 size = 0;
  for_each_state(reachable(nfa) & reachable(reversed(nfa)),
                 [&](u32 state) { names[state] = size++; });
  return renamed(nfa, names, size);
}

/// Merges states with the same future, by refining a partition until it is stable.
Nfa merge_futures(const Nfa& nfa) {
  std::vector<u32> blocks(nfa.size(), 0);
  for (u32 block_count = 1;;) {
    std::map<std::vector<StateSet>, u32> futures;
    std::vector<u32> refined;
    for (u32 state = 0; state < nfa.size(); ++state) {
      std::vector<StateSet> future{holds(nfa.accepting, state) ? 1U : 0U};
      for (const StateSet after : nfa.moves[state]) future.push_back(image(after, blocks));
      refined.push_back(futures.try_emplace(std::move(future), futures.size()).first->second);
    }
    blocks = std::move(refined);
    if (futures.size() == block_count) return renamed(nfa, blocks, block_count);
    block_count = static_cast<u32>(futures.size());
  }
}

Nfa merge_futures_and_pasts(Nfa nfa) {
  for (u32 size = 0; size != nfa.size();) {
    size = nfa.size();
    nfa = reversed(merge_futures(reversed(merge_futures(nfa))));
  }
  return nfa;
}

/// The subset construction, unless it leaves no room for one more state.
std::optional<Nfa> minimal_deterministic(const Nfa& nfa) {
  Nfa result{.symbol_count = nfa.symbol_count, .start = only(0)};
  std::vector<StateSet> subsets{nfa.start};
  for (u32 state = 0; state < subsets.size(); ++state) {
    if ((subsets[state] & nfa.accepting) != 0) result.accepting |= only(state);
    std::vector<StateSet>& moves = result.moves.emplace_back(nfa.symbol_count);
    for (u32 symbol = 0; symbol < nfa.symbol_count; ++symbol) {
      StateSet after = 0;
      for_each_state(subsets[state], [&](u32 member) { after |= nfa.moves[member][symbol]; });
      if (after == 0) continue;
      const auto next = static_cast<u32>(std::ranges::find(subsets, after) - subsets.begin());
      if (next == max_nfa_states - 1) return std::nullopt;
      if (next == subsets.size()) subsets.push_back(after);
      moves[symbol] = only(next);
    }
  }
  return merge_futures(result);
}

/// Adds a state that is entered together with any accepting one, and accepts in their place.
Nfa with_one_accepting(Nfa nfa) {
  if ((nfa.accepting & (nfa.accepting - 1)) == 0) return nfa;
  const StateSet added = only(nfa.size());
  const auto extend = [&](StateSet& states) {
    if ((states & nfa.accepting) != 0) states |= added;
  };
  extend(nfa.start);
  for (auto& moves : nfa.moves) std::ranges::for_each(moves, extend);
  nfa.moves.emplace_back(nfa.symbol_count);
  nfa.accepting = added;
  return trimmed(nfa);
}

}  // namespace

Nfa reduce(const Nfa& nfa) {
  const Nfa useful = trimmed(nfa);
  if (useful.size() == 0) {
    Nfa nothing = blank(2, nfa.symbol_count);
    nothing.accepting = only(0);
    nothing.start = only(1);
    return nothing;
  }

  // A tie goes to the first, in which a walk is in one state at a time.
  std::vector<Nfa> candidates;
  if (const auto forwards = minimal_deterministic(useful)) candidates.push_back(*forwards);
  if (const auto backwards = minimal_deterministic(reversed(useful))) {
    candidates.push_back(reversed(*backwards));
  }
  candidates.push_back(useful);
  for (Nfa& candidate : candidates) {
    candidate = merge_futures_and_pasts(with_one_accepting(candidate));
  }
  const Nfa& best = *std::ranges::min_element(candidates, {}, &Nfa::size);

  std::vector<u32> names(best.size());
  std::iota(names.begin(), names.end(), 0U);
  for_each_state(best.accepting, [&](u32 state) { std::swap(names[0], names[state]); });
  return renamed(best, names, best.size());
}

}  // namespace kleene
