#include "language/automaton.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "kleene/error.hpp"
#include "language/positions.hpp"

namespace kleene {
namespace {

constexpr std::size_t max_symbols = 256;
constexpr LabelId unnamed = ~LabelId{0};

/// One value for walking an edge in the request's direction, and one for walking against it.
template <class T>
using BothWays = std::array<T, 2>;

LabelId resolve(const Pattern::Label& label, const Graph& graph, const Source& source) {
  if (const auto found = graph.find_label(label.name)) return *found;
  // Files of RDF triples keep the brackets as part of the label.
  if (const auto found = graph.find_label('<' + label.name + '>')) return *found;
  source.fail(label.offset, fmt::format("unknown label '{}'{}", label.name,
                                        graph.label_count() == 0 ? ": the graph has none" : ""));
}

/// Edges that the same positions accept are one symbol, so the automaton does not grow with the
/// graph's labels.
struct Alphabet {
  /// For each symbol, the positions that accept it.
  std::vector<StateSet> accepted_at{};
  /// For each label that is named, and under `unnamed` for the others, if there are any.
  std::map<LabelId, BothWays<u32>> symbols{};
  LabelId label_count = 1;
};

Alphabet alphabet_of(const Positions& positions, const Graph& graph, const Source& source,
                     bool either_way) {
  // A position accepts what one of its plain steps names, or what not all its negated steps name.
  struct Mentions {
    StateSet named = 0;
    StateSet barred = 0;
  };
  std::map<LabelId, BothWays<Mentions>> mentions;
  BothWays<StateSet> negated{};
  for (u32 position = 0; position < positions.steps.size(); ++position) {
    BothWays<std::vector<LabelId>> barred;
    for (const Pattern* step : positions.steps[position]) {
      const std::size_t way = step->against && !either_way ? 1 : 0;
      std::vector<LabelId> labels;
      for (const auto& label : step->labels) labels.push_back(resolve(label, graph, source));
      if (!step->negated) {
        for (const LabelId label : labels) mentions[label][way].named |= only(position);
        continue;
      }
      if (holds(negated[way], position)) {
        std::erase_if(labels,
                      [&](LabelId id) { return !std::ranges::binary_search(barred[way], id); });
      }
      std::ranges::sort(labels);
      barred[way] = std::move(labels);
      negated[way] |= only(position);
    }
    for (const std::size_t way : {0, 1}) {
      for (const LabelId label : barred[way]) mentions[label][way].barred |= only(position);
    }
  }

  Alphabet alphabet{.label_count = std::max(graph.label_count(), LabelId{1})};
  if (mentions.size() < alphabet.label_count) mentions.try_emplace(unnamed);
  std::map<StateSet, u32> numbers;
  for (const auto& [label, ways] : mentions) {
    BothWays<u32>& symbols = alphabet.symbols[label];
    for (const std::size_t way : {0, 1}) {
      const StateSet accepted = ways[way].named | (negated[way] & ~ways[way].barred);
      const auto [entry, added] = numbers.try_emplace(accepted, numbers.size());
      if (added) alphabet.accepted_at.push_back(accepted);
      symbols[way] = entry->second;
    }
  }
  if (numbers.size() > max_symbols) {
    throw InputError(fmt::format(
        "the pattern is too large: it tells {} kinds of edge apart, and the limit is {}",
        numbers.size(), max_symbols));
  }
  return alphabet;
}

Nfa nfa_of(const Positions& positions, const Alphabet& alphabet) {
  Nfa nfa{.symbol_count = static_cast<u32>(alphabet.accepted_at.size()),
          .start = only(0),
          .accepting = positions.accepting};
  for (const StateSet follow : positions.follow) {
    auto& moves = nfa.moves.emplace_back(alphabet.accepted_at);
    for (StateSet& after : moves) after &= follow;
  }
  return nfa;
}

/// A symbol's moves from each state.
using Column = std::vector<u64>;

std::vector<Column> columns_of(const Nfa& nfa) {
  std::vector<Column> columns(nfa.symbol_count);
  for (const auto& moves : nfa.moves) {
    for (u32 symbol = 0; symbol < nfa.symbol_count; ++symbol) {
      columns[symbol].push_back(static_cast<u64>(moves[symbol]));
    }
  }
  return columns;
}

struct Walk {
  Direction layout;
  /// The way, in the pattern's terms, of an arc that runs with its edge and of one that does not.
  BothWays<std::size_t> ways;
};

Walk walk_of(const Alphabet& alphabet, const std::vector<Column>& columns, Direction direction) {
  const auto walks = [&](std::size_t way) {
    return std::ranges::any_of(alphabet.symbols, [&](const auto& label) {
      return std::ranges::any_of(columns[label.second[way]], [](u64 after) { return after != 0; });
    });
  };
  if (!walks(1)) return {direction, {0, 0}};
  const bool forward = direction == Direction::forward;
  if (!walks(0)) return {forward ? Direction::reverse : Direction::forward, {1, 1}};
  return {Direction::undirected,
          forward ? BothWays<std::size_t>{0, 1} : BothWays<std::size_t>{1, 0}};
}

/// Symbols with equal columns become one class.
Automaton tabulate(const Nfa& nfa, const Alphabet& alphabet, Direction direction) {
  const std::vector<Column> columns = columns_of(nfa);
  const Walk walk = walk_of(alphabet, columns, direction);
  Automaton automaton{.layout = walk.layout,
                      .state_count = nfa.size(),
                      .start_states = static_cast<u64>(nfa.start),
                      .label_count = alphabet.label_count};

  std::map<Column, u32> classes;
  for (const auto& [label, symbols] : alphabet.symbols) {
    Automaton::Classes& own =
        label == unnamed ? automaton.other_classes
                         : automaton.named_classes.emplace_back(label, Automaton::Classes{}).second;
    for (const std::size_t side : {0, 1}) {
      own[side] =
          classes.try_emplace(columns[symbols[walk.ways[side]]], classes.size()).first->second;
    }
  }

  automaton.class_count = static_cast<u32>(classes.size());
  automaton.moves.resize(nfa.size() * classes.size());
  automaton.moves_back.resize(automaton.moves.size());
  for (const auto& entry : classes) {
    const auto at = [&](u32 state) { return state * automaton.class_count + entry.second; };
    for (u32 state = 0; state < nfa.size(); ++state) {
      automaton.moves[at(state)] = entry.first[state];
      for_each_state(entry.first[state],
                     [&](u32 next) { automaton.moves_back[at(next)] |= u64{1} << state; });
    }
  }
  return automaton;
}

}  // namespace

std::vector<u32> Automaton::classes() const {
  std::vector<u32> all(2 * std::size_t{label_count});
  for (std::size_t code = 0; code < all.size(); code += 2)
    std::ranges::copy(other_classes, &all[code]);
  for (const auto& [label, own] : named_classes)
    std::ranges::copy(own, &all[arc_code(label, false)]);
  return all;
}

Automaton compile_pattern(std::string_view pattern, const Graph& graph, Direction direction) {
  const Source source{"pattern", pattern};
  const Pattern tree = parse_pattern(source);
  const Positions positions = positions_of(tree);
  const Alphabet alphabet =
      alphabet_of(positions, graph, source, direction == Direction::undirected);
  const Nfa nfa = reduce(nfa_of(positions, alphabet));
  if (nfa.size() > max_states) {
    throw InputError(
        fmt::format("the pattern is too large: it needs {} states, and the limit is {}", nfa.size(),
                    max_states));
  }
  return tabulate(nfa, alphabet, direction);
}

}  // namespace kleene
