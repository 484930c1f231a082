// A path pattern as the search runs it.
#pragma once

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "kleene/graph.hpp"
#include "portable/filter.hpp"

namespace kleene {

/// The tables of a `Filter`: no empty moves, at most `max_states` states, and state 0 the only
/// accepting one.
struct Automaton {
  /// The layout to search: undirected if edges are walked both ways, and turned round if the
  /// pattern only ever walks against the request's direction.
  Direction layout = Direction::forward;
  u32 state_count = 1;
  /// Never empty.
  u64 start_states = 1;
  u32 class_count = 1;
  /// At least 1: an unlabelled graph has the codes of label 0.
  LabelId label_count = 1;
  /// The classes of a label's two `arc_code`s, which differ only if `layout` is undirected and the
  /// request is not: of each label that the pattern names, and of all the others.
  using Classes = std::array<u32, 2>;
  std::vector<std::pair<LabelId, Classes>> named_classes{};
  Classes other_classes{};
  /// For each `state * class_count + class`, the states it leads to, and comes from.
  std::vector<u64> moves{};
  std::vector<u64> moves_back{};

  bool operator==(const Automaton&) const = default;

  /// The class of each `arc_code`.
  std::vector<u32> classes() const;
  /// Whether arcs must be told apart. If not, a layout without codes will do.
  bool needs_codes() const { return class_count > 1; }
  /// Whether every walk over `layout` matches, so that the search needs no automaton.
  bool matches_all() const { return state_count == 1 && class_count == 1 && moves[0] == 1; }
};

/// Throws an `InputError` with a caret for bad syntax or an unknown label, and one that states the
/// limit for a pattern that is too large.
Automaton compile_pattern(std::string_view pattern, const Graph& graph, Direction direction);

}  // namespace kleene
