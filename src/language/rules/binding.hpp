// Checked rules together with all that they read, and what is known of their values there.
#pragma once

#include <cmath>
#include <compare>
#include <limits>
#include <vector>

#include "language/rules/columns.hpp"
#include "language/rules/memo.hpp"
#include "portable/rules.hpp"

namespace kleene::rules {

/// Which end of a stored edge is `src`.
enum class Walk { forward, backward, both };

/// What the compiled form of some rules depends on, beside their graph.
struct Setting {
  /// The words of the least and the greatest value that some query gives a param.
  struct Spread {
    i64 low;
    i64 high;
    bool operator==(const Spread&) const = default;
  };

  std::vector<Spread> params{};
  Walk walk = Walk::forward;

  bool operator==(const Setting&) const = default;
};

struct Binding {
  Setting setting;
  Columns columns;
  Program program;
  unsigned threads = 0;
  mutable Memo memo{};

  const GraphData& graph() const { return columns.graph(); }
};

/// Holds every 64-bit integer and every double exactly.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

inline Exact exact_value(i64 word, ValueType type) {
  return type == ValueType::real ? Exact{real(word)} : static_cast<Exact>(word);
}

inline i64 exact_word(Exact value, ValueType type) {
  return type == ValueType::real ? word_of(static_cast<double>(value)) : static_cast<i64>(value);
}

/// Inclusive. `bits` count as the signed integer that they spell.
struct Range {
  Exact low = 0;
  Exact high = 0;

  static Range of_type(ValueType type) {
    if (type == ValueType::boolean) return {0, 1};
    return type == ValueType::real ? Range{-HUGE_VALL, HUGE_VALL} : Range{lowest_key, no_key};
  }

  bool is(Exact value) const { return low == value && high == value; }
  bool is_point() const { return low == high; }
  Exact magnitude() const { return std::max(-low, high); }
  Range operator-() const { return {-high, -low}; }
  Range operator|(Range other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  bool operator==(const Range&) const = default;
};

/// Worked out before the search, for each edge or node, rather than in it. A conversion to `f64` is
/// not, since the integer takes less room.
inline bool is_hoisted(const Term& term) {
  const bool widens = term.op == Operator::convert && term.type == ValueType::real;
  return term.is_static() && !(widens && (term.needs & needs_column) != 0);
}

struct Facts {
  /// For each term: its values wherever it is in use and has no fault.
  std::vector<Range> ranges;
  /// For a hoisted term, in any part of it; for another, in its own operator.
  std::vector<bool> may_fault;
  std::vector<Range> states;
  /// For each rule: its static conditions hold on all edges that are kept.
  std::vector<bool> ungated;
  /// On some edges no rule can fire, and they can be left out.
  bool drops_edges = false;
};

}  // namespace kleene::rules
