// Hoisted terms are measured on the graph itself, exactly. The rest follow by interval arithmetic,
// and the states by iterating that to a fixed point, with widening (Cousot and Cousot, 1977).
#include "language/rules/ranges.hpp"

#include <algorithm>
#include <functional>

#include "language/rules/lower.hpp"
#include "language/rules/scan.hpp"

namespace kleene::rules {
namespace {

/// Measures the hoisted terms of some rules, each where its value is used.
class Survey {
 public:
  Survey(const Binding& binding, Facts& facts)
      : binding_(binding), facts_(facts), lower_(binding, code_) {}

  void run(std::span<const Rule> rules, Domain domain) && {
    std::vector<Probe> gates;
    Ref kept = binding_.setting.walk == Walk::both ? CodeBuilder::yes : CodeBuilder::no;
    for (const Rule& rule : rules) {
      const Ref gate = lower_.gate(rule);
      for (const TermId condition : rule.conditions) ask(condition, gate);
      ask(rule.value, gate);
      gates.push_back({gate});
      kept = code_(Op::either, kept, gate);
    }
    probes_.insert(probes_.end(), gates.begin(), gates.end());
    probes_.insert(probes_.end(), {{kept}, {CodeBuilder::yes}});

    const std::vector<Finding> found = measure(binding_, code_, probes_, domain);
    for (std::size_t at = 0; at < asked_.size(); ++at) {
      facts_.ranges[asked_[at]] = found[2 * at].range;
      facts_.may_fault[asked_[at]] = found[2 * at + 1].count != 0;
    }
    if (domain == Domain::nodes) return;
    const u64 kept_count = found[found.size() - 2].count;
    facts_.drops_edges = kept_count != found.back().count;
    for (const Finding& gate : std::span(found).subspan(2 * asked_.size(), rules.size())) {
      facts_.ungated.push_back(gate.count == kept_count);
    }
  }

 private:
  void ask(TermId id, Ref used) {
    const Term& term = binding_.program[id];
    if (is_hoisted(term)) {
      const Lowered lowered = lower_(id);
      // A constant has its sign even in a rule that this graph gives nothing to do.
      const bool constant = (term.needs & needs_column) == 0 && lowered.fault == CodeBuilder::no;
      asked_.push_back(id);
      probes_.push_back({constant ? CodeBuilder::yes : code_.but_not(used, lowered.fault),
                         lowered.value, term.type});
      probes_.push_back({code_(Op::both, used, lowered.fault)});
    } else if (term.op == Operator::choice && binding_.program[term.operand[0]].is_static()) {
      const Lowered test = lower_(term.operand[0]);
      const Ref chosen = code_.but_not(used, test.fault);
      ask(term.operand[0], used);
      ask(term.operand[1], code_(Op::both, chosen, test.value));
      ask(term.operand[2], code_.but_not(chosen, test.value));
    } else {
      for (const TermId operand : term.operands()) ask(operand, used);
    }
  }

  const Binding& binding_;
  Facts& facts_;
  CodeBuilder code_;
  Lowering lower_;
  std::vector<TermId> asked_;
  /// Two for each term that was asked for: its value and its fault.
  std::vector<Probe> probes_;
};

struct Outcome {
  Range range;
  bool may_fault = false;
};

Outcome anything(ValueType type) { return {Range::of_type(type), true}; }

/// Some operands give no sum, product or quotient at all. The sign of the others may be known.
Outcome undefined(Range a, Range b, ValueType type) {
  Outcome outcome = anything(type);
  if (a.low >= 0 && b.low >= 0) outcome.range.low = 0;
  return outcome;
}

/// Cuts a range down to its type. An infinite float may have come of an overflow.
Outcome fitted(Range range, ValueType type) {
  if (type == ValueType::real) return {range, std::isinf(range.magnitude())};
  const Range all = Range::of_type(type);
  const Range within{std::clamp(std::trunc(range.low), all.low, all.high),
                     std::clamp(std::trunc(range.high), all.low, all.high)};
  return {within, range.low < all.low || range.high > all.high};
}

/// For an operation that is monotone in each operand while the other stands still.
template <class Operation>
Outcome corners(Range a, Range b, ValueType type, Operation operation) {
  Range hull{HUGE_VALL, -HUGE_VALL};
  for (const Exact x : {a.low, a.high}) {
    for (const Exact y : {b.low, b.high}) {
      const Exact corner = type == ValueType::real
                               ? operation(static_cast<double>(x), static_cast<double>(y))
                               : operation(x, y);
      if (std::isnan(corner)) return undefined(a, b, type);
      hull = hull | Range{corner, corner};
    }
  }
  return fitted(hull, type);
}

class Intervals {
 public:
  Intervals(const Binding& binding, Facts& facts)
      : binding_(binding), program_(binding.program), facts_(facts) {}

  void run() {
    std::vector<std::optional<Range>> states(program_.states.size());
    for (const Rule& seed : program_.seeds) {
      const Range range = range_of(seed.value);
      states[seed.state] = joined(range, range, program_.states[seed.state], false);
    }
    for (std::size_t state = 0; states.size() > 1 && state < states.size(); ++state) {
      // Reached through another state, this one still holds its identity.
      const StateInfo& info = program_.states[state];
      if (storage_of(info).join == CellJoin::any) states[state] = Range::of_type(info.type);
    }
    for (std::size_t round = 0, changes = 1; changes != 0; ++round) {
      changes = 0;
      for (std::size_t state = 0; state < states.size(); ++state) {
        facts_.states[state] = states[state].value_or(Range{});
      }
      for (const Rule& rule : program_.rules) {
        std::optional<Range>& held = states[rule.state];
        const Range offered = range_of(rule.value);
        const Range next =
            joined(held.value_or(offered), offered, program_.states[rule.state], round >= 3);
        changes += next != held ? 1 : 0;
        held = next;
        for (const TermId condition : rule.conditions) range_of(condition);
      }
    }
  }

 private:
  static Range joined(Range held, Range offered, const StateInfo& state, bool widen) {
    const Range all = Range::of_type(state.type);
    Range next = held | offered;
    if (state.join != Join::min && state.join != Join::max) return next.is_point() ? next : all;
    // Signs decide monotonicity, so a bound stops at zero before it goes all the way.
    if (widen && next.low < held.low) next.low = next.low >= 0 ? 0 : all.low;
    if (widen && next.high > held.high) next.high = next.high <= 0 ? 0 : all.high;
    return next;
  }

  Range range_of(TermId id) {
    const Term& term = program_[id];
    if (is_hoisted(term)) return facts_.ranges[id];
    std::array<Range, 3> operands{};
    for (u32 k = 0; k < term.arity; ++k) operands[k] = range_of(term.operand[k]);
    const Outcome outcome = apply(term, operands[0], operands[1], operands[2]);
    facts_.may_fault[id] = outcome.may_fault;
    return facts_.ranges[id] = outcome.range;
  }

  Outcome apply(const Term& term, Range a, Range b, Range c) const {
    const ValueType type = term.type;
    switch (term.op) {
      case Operator::state:
        return {facts_.states[term.word]};
      case Operator::param: {
        const auto [low, high] = binding_.setting.params[term.word];
        return {{exact_value(low, type), exact_value(high, type)}};
      }
      case Operator::negate:
        return fitted(-a, type);
      case Operator::abs:
        return fitted({std::max({a.low, -a.high, Exact{0}}), a.magnitude()}, type);
      case Operator::add:
        return corners(a, b, type, std::plus());
      case Operator::subtract:
        return corners(a, -b, type, std::plus());
      case Operator::multiply:
        return corners(a, b, type, std::multiplies());
      case Operator::divide:
        return b.low > 0 || b.high < 0 ? corners(a, b, type, std::divides())
                                       : undefined(a, b, type);
      case Operator::remainder:
        return anything(type);
      case Operator::min:
      case Operator::logical_and:
        return {{std::min(a.low, b.low), std::min(a.high, b.high)}};
      case Operator::max:
      case Operator::logical_or:
        return {{std::max(a.low, b.low), std::max(a.high, b.high)}};
      case Operator::logical_not:
        return {{1 - a.high, 1 - a.low}};
      case Operator::may_hold:
        return {{a.low, 1}};
      case Operator::shift_left:
      case Operator::shift_right:
        return {Range::of_type(type), b.low < 0 || b.high > 63};
      case Operator::count:
        return {{0, 64}};
      case Operator::choice:
        return {b | c};
      case Operator::convert:
        if (type != ValueType::real) return fitted(a, type);
        return {{static_cast<double>(a.low), static_cast<double>(a.high)}};
      default:
        return {Range::of_type(type)};
    }
  }

  const Binding& binding_;
  const Program& program_;
  Facts& facts_;
};

}  // namespace

Facts find_ranges(const Binding& binding) {
  const Program& program = binding.program;
  Facts facts{{},
              std::vector<bool>(program.terms.size(), true),
              std::vector<Range>(program.states.size()),
              {}};
  for (const Term& term : program.terms) facts.ranges.push_back(Range::of_type(term.type));
  Survey(binding, facts).run(program.seeds, Domain::nodes);
  Survey(binding, facts).run(program.rules, Domain::edges);
  Intervals(binding, facts).run();
  return facts;
}

}  // namespace kleene::rules
