// As a search goes on, each state moves one way. This follows that movement through every term: a
// rule's value must move as its state does, and its guard only from false to true.
#include "language/rules/monotonicity.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kleene::rules {
namespace {

using enum Operator;

/// A truth rises by turning true, and bits by being set. What is `flat` can only turn to `top`.
enum class Trend { fixed, rises, falls, flat };

Trend opposite(Trend trend) {
  if (trend == Trend::rises) return Trend::falls;
  return trend == Trend::falls ? Trend::rises : trend;
}

Trend trend_of(Join join) {
  if (join == Join::flat) return Trend::flat;
  return join == Join::max || join == Join::any ? Trend::rises : Trend::falls;
}

class Checker {
 public:
  Checker(const Program& program, const Facts& facts) : program_(program), facts_(facts) {}

  void check(const Rule& rule) const {
    const StateInfo& state = program_.states[rule.state];
    const Trend moves = trend(rule.value);
    if (moves != Trend::fixed && moves != trend_of(state.join)) {
      const Term& value = program_[rule.value];
      if (moves == Trend::flat)
        refuse(value,
               "this can be `top`, which only a flat state can hold: test it in a guard instead");
      if (state.join == Join::flat)
        refuse(value,
               "this changes as the search goes on: a flat state can take only flat states, "
               "columns and params");
      refuse(value, fmt::format("this {} as the search goes on, but `{}` is joined by {}: turn it "
                                "round, or change the join",
                                moves == Trend::rises ? "rises" : "falls", state.name,
                                spelling(state.join)));
    }
    for (const TermId condition : rule.conditions) {
      if (trend(condition) != Trend::falls) continue;
      refuse(program_[condition],
             "this can turn false after the rule has fired: test a min state with <=, a max state "
             "with >=");
    }
  }

 private:
  Trend trend(TermId id) const {
    const Term& term = program_[id];
    if ((term.needs & needs_state) == 0) return Trend::fixed;
    if (term.op == top) return Trend::flat;
    if (term.op == state) return trend_of(program_.states[term.word].join);
    std::array<Trend, 3> parts{};
    for (u32 k = 0; k < term.arity; ++k) parts[k] = trend(term.operand[k]);
    const auto count_of = [&](Trend kind) { return std::ranges::count(parts, kind); };
    if (count_of(Trend::flat) == 0) return moved(term, parts[0], parts[1], parts[2]);
    if (term.op == is_top || term.op == may_hold) return Trend::rises;
    if (count_of(Trend::rises) + count_of(Trend::falls) == 0) return Trend::flat;
    refuse(term, "this mixes a flat state with one that moves: give each a test of its own");
  }

  Trend moved(const Term& term, Trend a, Trend b, Trend c) const {
    const auto [first, second, third] = term.operand;
    switch (term.op) {
      case is_top:
        return Trend::fixed;
      case negate:
      case logical_not:
      case complement:
        return opposite(a);
      case abs:
        return scaled(term, a, first);
      case subtract:
        return together(term, a, opposite(b));
      case less:
      case at_most:
        return together(term, opposite(a), b);
      case multiply:
        return together(term, scaled(term, a, second), scaled(term, b, first));
      case divide:
        scaled(term, b, second);
        return together(term, scaled(term, a, second), scaled(term, opposite(b), first));
      case equal:
        if (a == Trend::fixed || b == Trend::fixed)
          return a == Trend::fixed ? matches(term, b, second, first)
                                   : matches(term, a, first, second);
        [[fallthrough]];
      case remainder:
      case bit_xor:
        return unmoved(term, a, b);
      case shift_left:
      case shift_right:
        return together(term, a, unmoved(term, b));
      case convert:
        return term.type == ValueType::bits || program_[first].type == ValueType::bits
                   ? unmoved(term, a)
                   : a;
      case choice:
        return together(term, switched(term, a, facts_.ranges[second], facts_.ranges[third]),
                        together(term, b, c));
      default:
        return together(term, a, b);
    }
  }

  Trend together(const Term& term, Trend a, Trend b) const {
    if (a == Trend::fixed || b == Trend::fixed || a == b) return a == Trend::fixed ? b : a;
    refuse(term,
           "one side pulls this up as the search goes on, and the other down: use states that move "
           "the same way");
  }

  Trend unmoved(const Term& term, Trend a, Trend b = Trend::fixed) const {
    if (a == Trend::fixed && b == Trend::fixed) return a;
    refuse(
        term,
        term.op == equal
            ? "a state that moves can pass through equality: use <= or >=, or join it by flat"
            : "this goes up and down as a state moves: apply it to columns, params or flat states");
  }

  /// The trend of a moving value times `factor`.
  Trend scaled(const Term& term, Trend moves, TermId factor) const {
    const Range range = facts_.ranges[factor];
    if (moves == Trend::fixed || range.low >= 0) return moves;
    if (range.high <= 0) return opposite(moves);
    refuse(term, fmt::format("an operand takes both signs here, from {} to {}: keep it to one, "
                             "with max(..., 0) or a guard on its column",
                             static_cast<double>(range.low), static_cast<double>(range.high)));
  }

  /// Of `moving == fixed`, which is monotone where `fixed` is the least or the most there can be.
  Trend matches(const Term& term, Trend moves, TermId moving, TermId fixed) const {
    const Term& side = program_[moving];
    if (is_number(side.type)) return unmoved(term, moves);
    if (facts_.ranges[fixed].is(0)) return opposite(moves);
    const bool masked =
        side.op == bit_and && (same(side.operand[0], fixed) || same(side.operand[1], fixed));
    if (masked || facts_.ranges[fixed].is(side.type == ValueType::boolean ? 1 : -1)) return moves;
    refuse(
        term,
        "a state that moves can pass through equality: test `x & MASK == MASK` or `x & MASK != 0`");
  }

  /// What a moving test does to a choice between two ranges.
  Trend switched(const Term& term, Trend test, Range if_so, Range if_not) const {
    const bool bits = term.type == ValueType::bits;
    if (test == Trend::fixed || (bits ? if_not.is(0) : if_so.low >= if_not.high)) return test;
    if (bits ? if_so.is(0) : if_so.high <= if_not.low) return opposite(test);
    refuse(term,
           "when this test changes, the value may jump either way: write a rule for each case");
  }

  bool same(TermId a, TermId b) const {
    const Term& x = program_[a];
    const Term& y = program_[b];
    return x.op == y.op && x.type == y.type && x.word == y.word &&
           std::ranges::equal(x.operands(), y.operands(),
                              [&](TermId p, TermId q) { return same(p, q); });
  }

  [[noreturn]] void refuse(const Term& term, std::string_view why) const {
    program_.source.fail(term.offset, fmt::format("not monotone: {}", why));
  }

  const Program& program_;
  const Facts& facts_;
};

}  // namespace

void require_monotone(const Program& program, const Facts& facts) {
  const Checker checker(program, facts);
  for (const Rule& seed : program.seeds) checker.check(seed);
  for (const Rule& rule : program.rules) checker.check(rule);
}

}  // namespace kleene::rules
