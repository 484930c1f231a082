// A term trails the state if it is never better than the value at `src`. Each proof of that also
// gives a rough size for the gap.
#include "language/rules/order.hpp"

#include <algorithm>

#include "language/rules/lower.hpp"
#include "language/rules/scan.hpp"

namespace kleene::rules {
namespace {

using Gap = std::optional<Exact>;

Exact middle(Range range) { return range.low / 2 + range.high / 2; }
Gap either(Gap a, Gap b) { return a ? a : b; }
Gap both(Gap a, Gap b) { return a && b ? std::max(a, b) : std::nullopt; }

class Prover {
 public:
  Prover(const Binding& binding, const Facts& facts, u32 state)
      : binding_(binding),
        program_(binding.program),
        facts_(facts),
        state_(state),
        minimum_(program_.states[state].join == Join::min) {}

  Gap trails(const Rule& rule) const {
    if (const Gap gap = trails(rule.value)) return gap;
    for (const TermId condition : rule.conditions) {
      if (const Gap gap = trails_a_bound(rule, condition)) return gap;
    }
    return std::nullopt;
  }

 private:
  /// The range on a scale where larger is worse.
  Range cost(TermId id) const { return minimum_ ? facts_.ranges[id] : -facts_.ranges[id]; }

  Gap trails(TermId id) const {
    const Term& term = program_[id];
    const auto [a, b, c] = term.operand;
    if ((term.needs & needs_state) == 0) {
      const Range state = minimum_ ? facts_.states[state_] : -facts_.states[state_];
      return cost(id).low >= state.high ? Gap(0) : std::nullopt;
    }
    switch (term.op) {
      case Operator::state:
        return term.word == state_ ? Gap(0) : std::nullopt;
      case Operator::add:
        return either(plus(a, cost(b)), plus(b, cost(a)));
      case Operator::subtract:
        return plus(a, -cost(b));
      case Operator::multiply:
        return either(times(a, facts_.ranges[b]), times(b, facts_.ranges[a]));
      case Operator::divide:
        return facts_.ranges[b].low > 0
                   ? times(a, {1 / facts_.ranges[b].high, 1 / facts_.ranges[b].low})
                   : std::nullopt;
      case Operator::min:
      case Operator::max:
        if ((term.op == Operator::min) == minimum_) return both(trails(a), trails(b));
        return either(capped(a, b), capped(b, a));
      case Operator::choice:
        return both(trails(b), trails(c));
      default:
        return std::nullopt;
    }
  }

  Gap plus(TermId id, Range cost) const {
    const Gap gap = cost.low >= 0 ? trails(id) : std::nullopt;
    return gap ? Gap(*gap + middle(cost)) : gap;
  }

  Gap times(TermId id, Range factor) const {
    const Range value = facts_.ranges[id];
    const bool worsens = value.low >= 0 && (minimum_ ? factor.low >= 1 : factor.high <= 1);
    const Gap gap = worsens ? trails(id) : std::nullopt;
    return gap ? Gap(*gap + std::abs((1 - middle(factor)) * (minimum_ ? value.low : value.high)))
               : gap;
  }

  Gap capped(TermId id, TermId cap) const {
    const Gap gap = trails(id);
    return gap ? Gap(*gap + (facts_.ranges[cap].high - facts_.ranges[cap].low) / 8) : gap;
  }

  /// The case of a timetable: `arrives if src.time <= departs`, where no trip arrives before it
  /// leaves.
  Gap trails_a_bound(const Rule& rule, TermId condition) const {
    if (!program_[rule.value].is_static() || program_[condition].op != Operator::may_hold)
      return std::nullopt;
    const Term& test = program_[program_[condition].operand[0]];
    if (test.op != Operator::less && test.op != Operator::at_most) return std::nullopt;
    const TermId bound = test.operand[minimum_ ? 1 : 0];
    const ValueType type = program_[rule.value].type;
    if (!program_[bound].is_static() || program_[bound].type != type ||
        !trails(test.operand[minimum_ ? 0 : 1]))
      return std::nullopt;

    CodeBuilder code;
    Lowering lower(binding_, code);
    const Lowered low = lower(minimum_ ? bound : rule.value);
    const Lowered high = lower(minimum_ ? rule.value : bound);
    const bool reals = type == ValueType::real;
    const Ref used = code.but_not(lower.gate(rule), code(Op::either, low.fault, high.fault));
    const Ref gains = code(reals ? Op::less_real : Op::less, high.value, low.value);
    const std::array probes{
        Probe{code(Op::both, used, gains)},
        Probe{used, code(reals ? Op::subtract_real : Op::subtract, high.value, low.value), type}};
    const std::vector<Finding> found = measure(binding_, code, probes, Domain::edges);
    return found[0].count == 0 ? Gap(middle(found[1].range)) : std::nullopt;
  }

  const Binding& binding_;
  const Program& program_;
  const Facts& facts_;
  u32 state_;
  bool minimum_;
};

}  // namespace

std::optional<double> priority_step(const Binding& binding, const Facts& facts, u32 state) {
  const Prover prover(binding, facts, state);
  Gap widest = 0;
  for (const Rule& rule : binding.program.rules) {
    if (widest && rule.state == state) widest = both(widest, prover.trails(rule));
  }
  if (!widest) return std::nullopt;
  const auto step = static_cast<double>(*widest);
  return std::isfinite(step) && step > 0 ? step : 1;
}

std::vector<u32> leading_states(const Binding& binding, const Facts& facts) {
  // Each costs a pass over the graph, and a few passes in no order often settle all states at once.
  constexpr std::size_t most = 4;
  const Program& program = binding.program;
  std::vector<u32> leads;
  for (u32 state = 0; state < program.states.size() && leads.size() < most; ++state) {
    const bool varies = !facts.states[state].is_point() &&
                        std::ranges::count(program.rules, state, &Rule::state) != 0;
    if (varies && storage_of(program.states[state]).join == CellJoin::min &&
        priority_step(binding, facts, state))
      leads.push_back(state);
  }
  return leads;
}

}  // namespace kleene::rules
