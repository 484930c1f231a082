// Rules as a tree of terms. They go through these stages, a file for each:
//
//   tokens, parse   text to terms
//   check           names and types, against a graph's columns
//   ranges          the values that each term can take on that graph
//   monotonicity    refuses what has no least fixed point to find
//   recognise       spots a restated built-in
//   order           proves that the best values may go first
//   lower, code     terms to straight-line code, simplified as it is built
//   hoist, derive   move what reads no state out of the search, into the weights of a derived graph
//   generate        that code as CUDA; on the CPU the interpreter runs it
//
// `compile` drives them, and `faults` words an error in the arithmetic.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kleene/rules.hpp"
#include "language/source.hpp"
#include "portable/types.hpp"

namespace kleene::rules {

inline constexpr std::size_t max_text_bytes = 1 << 18;
inline constexpr std::size_t max_terms = 4096;
inline constexpr std::size_t max_depth = 200;
/// Of states, and of params.
inline constexpr std::size_t max_declarations = 64;

using TermId = u32;

/// `a > b` is `b < a`, and `a != b` is `not (a == b)`.
enum class Operator : u8 {
  literal,
  top,
  /// Until they are checked, `SCOPE.NAME` is a `column`, and a bare name a `param`.
  param,
  state,
  column,
  has,
  negate,
  abs,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  min,
  max,
  less,
  at_most,
  equal,
  logical_not,
  logical_and,
  logical_or,
  complement,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  count,
  choice,
  convert,
  is_top,
  /// Wraps each test of a guard that reads a state: a test of `top` may hold, and so it does.
  may_hold,
};

enum class Scope : u8 { edge, src, dst, node };

/// What a term depends on.
enum Needs : u8 {
  needs_column = 1,
  /// A param that has one value for the whole request, or that differs between its queries.
  needs_shared_param = 2,
  needs_query_param = 4,
  needs_state = 8,
};

struct Term {
  Operator op = Operator::literal;
  ValueType type = ValueType::integer;
  Scope scope = Scope::edge;
  u8 needs = 0;
  u8 arity = 0;
  u32 offset = 0;
  std::array<TermId, 3> operand{};
  /// A literal's bits, or the number of a param, state or column.
  i64 word = 0;
  /// A name or quoted text, until it is checked.
  std::string text{};

  std::span<const TermId> operands() const { return std::span(operand).first(arity); }
  /// The same for all queries and in all rounds, on any one edge.
  bool is_static() const { return (needs & (needs_query_param | needs_state)) == 0; }
};

struct Param {
  std::string name;
  u32 offset = 0;
  ValueType type = ValueType::integer;
  std::optional<i64> fallback{};
};

/// A `rule`, or a `seed`, which has no conditions.
struct Rule {
  u32 state = 0;
  /// Of the state's name.
  u32 offset = 0;
  TermId value = 0;
  /// All must hold.
  std::vector<TermId> conditions{};
};

struct Program {
  Source source;
  /// Each comes after its operands, and is the operand of one other at most.
  std::vector<Term> terms{};
  std::vector<StateInfo> states{};
  std::vector<Param> params{};
  std::vector<Rule> seeds{};
  std::vector<Rule> rules{};

  const Term& operator[](TermId id) const { return terms[id]; }
  bool is_scalar() const {
    return states.size() == 1 && (states[0].join == Join::min || states[0].join == Join::max);
  }
};

inline constexpr std::array<std::string_view, 5> type_names{"bool", "i64", "f64", "bits", "text"};
inline constexpr std::array<std::string_view, 5> join_names{"min", "max", "or", "and", "flat"};
inline constexpr std::array<std::string_view, 4> scope_names{"edge", "src", "dst", "node"};

constexpr std::string_view spelling(ValueType type) { return type_names[static_cast<int>(type)]; }
constexpr std::string_view spelling(Join join) { return join_names[static_cast<int>(join)]; }
constexpr std::string_view spelling(Scope scope) { return scope_names[static_cast<int>(scope)]; }

constexpr bool is_number(ValueType type) {
  return type == ValueType::integer || type == ValueType::real;
}

/// The place of the item with this `name`.
template <class Named>
std::optional<u32> find_named(const std::vector<Named>& items, std::string_view name) {
  for (u32 place = 0; place < items.size(); ++place) {
    if (items[place].name == name) return place;
  }
  return std::nullopt;
}

/// The names of the items, for a message.
template <class Items>
std::string list_names(const Items& items) {
  std::string list;
  for (const auto& item : items) list += (list.empty() ? "" : ", ") + item.name;
  return list.empty() ? "none" : list;
}

}  // namespace kleene::rules
