#include "language/rules/recognise.hpp"

#include <algorithm>

#include "graph/weights.hpp"
#include "language/rules/derive.hpp"
#include "language/rules/lower.hpp"
#include "portable/filter.hpp"

namespace kleene::rules {
namespace {

/// A static term that a rule adds to its state, or takes from it.
struct Addend {
  TermId term;
  bool negative;
};

/// Rules of the form `dst.s <- src.s + w if c`, with `w` and `c` static, as weights of distances.
struct Sums {
  struct Sum {
    const Rule* rule;
    std::vector<Addend> addends;
  };
  std::vector<Sum> sums{};
  /// Of any one weight.
  Range range{};
  Exact magnitude = 0;
  bool whole = true;
  std::size_t most_addends = 0;
};

class Recogniser {
 public:
  Recogniser(const Binding& binding, const Facts& facts)
      : binding_(binding), program_(binding.program), facts_(facts) {}

  std::optional<BuiltIn> reach() const {
    const auto is_plain = [&](const Rule& rule) {
      return has_static_guard(rule) && !may_fault(rule.value);
    };
    const StateInfo& state = program_.states[0];
    if (!facts_.states[0].is_point() || state.join == Join::flat || !is_plain(program_.seeds[0]) ||
        !std::ranges::all_of(program_.rules, is_plain)) {
      return std::nullopt;
    }
    Sums all;
    for (const Rule& rule : program_.rules) all.sums.push_back({&rule, {}});
    BuiltIn built_in = search_of(all, true);
    built_in.analysis = Analysis::reach;
    built_in.constant = exact_word(facts_.states[0].low, state.type);
    return built_in;
  }

  std::optional<BuiltIn> distances() const {
    const TermId seed = program_.seeds[0].value;
    if (program_.states[0].join != Join::min || !facts_.ranges[seed].is(0) || may_fault(seed))
      return std::nullopt;
    const Sums all = sums_of(0);
    // No best walk repeats a node in one state of its pattern.
    const Exact longest = all.magnitude * binding_.graph().node_count * max_states;
    if (all.sums.size() != program_.rules.size()) return std::nullopt;
    return sound_search(all, program_.states[0].type, longest);
  }

  std::optional<BuiltIn> divergence_test(const Rule& seed) const {
    const StateInfo& state = program_.states[seed.state];
    if (storage_of(state).join != CellJoin::min ||
        std::isinf(facts_.ranges[seed.value].magnitude()))
      return std::nullopt;
    const Sums all = sums_of(seed.state);
    if (all.range.low >= 0) return std::nullopt;
    return sound_search(all, state.type, all.magnitude);
  }

 private:
  bool may_fault(TermId id) const {
    const Term& term = program_[id];
    return facts_.may_fault[id] ||
           (!is_hoisted(term) && std::ranges::any_of(term.operands(), [&](TermId operand) {
             return may_fault(operand);
           }));
  }

  bool has_static_guard(const Rule& rule) const {
    return std::ranges::all_of(rule.conditions, [&](TermId id) {
      const bool always = program_.states.size() == 1 && facts_.ranges[id].is(1);
      return !may_fault(id) && (program_[id].is_static() || always);
    });
  }

  /// Counts in `states` how often the state itself is added.
  bool split(TermId id, bool negative, u32 state, std::vector<Addend>& addends, u32& states) const {
    const Term& term = program_[id];
    if (term.is_static()) {
      addends.push_back({id, negative});
      return !may_fault(id);
    }
    if (term.op == Operator::state)
      return term.word == state && negative == is_max(state) && ++states == 1;
    if (term.op != Operator::add && term.op != Operator::subtract) return false;
    const bool second = negative != (term.op == Operator::subtract);
    return split(term.operand[0], negative, state, addends, states) &&
           split(term.operand[1], second, state, addends, states);
  }

  bool is_max(u32 state) const { return program_.states[state].join == Join::max; }

  /// Of those rules for the state that have the form. For a `max` state the weights are negated.
  Sums sums_of(u32 state) const {
    Sums all;
    for (const Rule& rule : program_.rules) {
      std::vector<Addend> addends;
      u32 states = 0;
      if (rule.state != state || !has_static_guard(rule) ||
          !split(rule.value, is_max(state), state, addends, states) || states == 0)
        continue;
      Range range;
      Exact magnitude = 0;
      for (const auto& [id, negative] : addends) {
        const Range own = negative ? -facts_.ranges[id] : facts_.ranges[id];
        range = {range.low + own.low, range.high + own.high};
        magnitude += own.magnitude();
        all.whole &= program_[id].type == ValueType::integer ||
                     program_[id].op == Operator::convert ||
                     (own.is_point() && own.low == std::trunc(own.low));
      }
      all.range = all.range | range;
      all.magnitude = std::max(all.magnitude, magnitude);
      all.most_addends = std::max(all.most_addends, addends.size());
      all.sums.push_back({&rule, std::move(addends)});
    }
    return all;
  }

  /// Whole floats add exactly while they are small, so integers may stand for them. Other floats
  /// must not be added in another order.
  std::optional<BuiltIn> sound_search(const Sums& all, ValueType type, Exact largest) const {
    const bool integers = all.whole && largest < (type == ValueType::real ? 0x1p53 : 0x1p62);
    if (!integers && (type != ValueType::real || all.most_addends > 1)) return std::nullopt;
    BuiltIn built_in = search_of(all, integers);
    if (built_in.graph && !built_in.graph->weight_fault.empty()) return std::nullopt;
    return built_in;
  }

  Ref weight_of(std::span<const Addend> addends, bool integers, Lowering& lower,
                CodeBuilder& code) const {
    Ref weight = CodeBuilder::no;
    for (auto [id, negative] : addends) {
      const Range range = facts_.ranges[id];
      if (!integers)
        return code(Op::bit_xor, lower(id).value, code.constant(negative ? lowest_key : 0));
      if (program_[id].op == Operator::convert && program_[id].type == ValueType::real)
        id = program_[id].operand[0];
      const Ref value =
          range.is_point() ? code.constant(static_cast<i64>(range.low)) : lower(id).value;
      weight = code(negative ? Op::subtract : Op::add, weight, value);
    }
    return weight;
  }

  BuiltIn search_of(const Sums& all, bool integers) const {
    CodeBuilder code;
    Lowering lower(binding_, code);
    Derivation derivation{.keep = CodeBuilder::no};
    Ref least = CodeBuilder::no;
    for (const auto& [rule, addends] : all.sums) {
      const Ref gate = lower.gate(*rule);
      const Ref weight = weight_of(addends, integers, lower, code);
      const Ref lesser =
          weight == least ? least : code(integers ? Op::min : Op::min_real, least, weight);
      least = code(Op::select, derivation.keep, code(Op::select, gate, lesser, least), weight);
      derivation.keep = code(Op::either, derivation.keep, gate);
    }
    if (all.sums.size() == program_.rules.size() && !facts_.drops_edges)
      derivation.keep = CodeBuilder::yes;
    const bool unit = !program_.is_scalar() && all.most_addends == 0;
    if (unit || (integers && least == CodeBuilder::yes))
      return {Analysis::hops, derive_graph(binding_, code, derivation).graph};
    derivation.words = {least};
    derivation.type = integers ? narrowest_weights(static_cast<i64>(all.range.low),
                                                   static_cast<i64>(all.range.high))
                               : Array<const double>();
    return {Analysis::distances, derive_graph(binding_, code, derivation).graph};
  }

  const Binding& binding_;
  const Program& program_;
  const Facts& facts_;
};

}  // namespace

std::optional<BuiltIn> as_built_in(const Binding& binding, const Facts& facts) {
  if (binding.program.states.size() != 1 || binding.setting.walk == Walk::both) return std::nullopt;
  const Recogniser recogniser(binding, facts);
  return binding.program.is_scalar() ? recogniser.distances() : recogniser.reach();
}

std::vector<BuiltIn> divergence_tests(const Binding& binding, const Facts& facts) {
  std::vector<BuiltIn> tests;
  if (binding.setting.walk == Walk::both) return tests;
  for (const Rule& seed : binding.program.seeds) {
    if (auto test = Recogniser(binding, facts).divergence_test(seed))
      tests.push_back(std::move(*test));
  }
  return tests;
}

}  // namespace kleene::rules
