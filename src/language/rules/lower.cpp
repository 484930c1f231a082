#include "language/rules/lower.hpp"

namespace kleene::rules {
namespace {

constexpr Ref no = CodeBuilder::no;
constexpr Ref yes = CodeBuilder::yes;

}  // namespace

Storage storage_of(const StateInfo& state) {
  if (state.join == Join::flat) return {CellJoin::flat, 0};
  const CellJoin join = is_number(state.type) ? CellJoin::min : CellJoin::any;
  if (state.join == Join::min || state.join == Join::any) return {join, 0};
  return {join, state.type == ValueType::boolean ? 1 : -1};
}

std::vector<Ref> Transfer::outputs() const {
  std::vector<Ref> all = words;
  all.insert(all.end(), {fires, fault});
  return all;
}

Lowering::Lowering(const Binding& binding, CodeBuilder& code, const Facts* facts)
    : binding_(binding),
      program_(binding.program),
      code_(code),
      facts_(facts),
      known_(program_.terms.size()) {}

Lowered Lowering::operator()(TermId id) {
  if (const auto& known = known_[id]) return *known;
  Lowered result = compute(id);
  const Term& term = program_[id];
  if (facts_ != nullptr && facts_->ranges[id].is_point()) {
    result.value = code_.constant(exact_word(facts_->ranges[id].low, term.type));
  }
  if (facts_ != nullptr && is_hoisted(term) && !facts_->may_fault[id]) result.fault = no;
  result.fault = code_.but_not(result.fault, result.top);
  known_[id] = result;
  return result;
}

Lowered Lowering::leaf(const Term& term) {
  if (term.op == Operator::literal) return {code_.constant(term.word)};
  if (term.op == Operator::top) return {.top = yes};
  if (term.op == Operator::param) {
    if (term.needs == needs_query_param) return {code_.input(param_input(term.word))};
    return {code_.constant(binding_.setting.params[term.word].low)};
  }
  if (term.op == Operator::state) {
    const Storage storage = storage_of(program_.states[term.word]);
    const Ref word = code_.input(static_cast<u32>(term.word));
    const Ref value = code_(Op::bit_xor, word, code_.constant(storage.inverted));
    return {.value = term.type == ValueType::real ? code_(Op::order_real, value) : value,
            .top = storage.join == CellJoin::flat ? code_(Op::equal, word, code_.constant(top_key))
                                                  : no};
  }
  const ColumnUse& column = binding_.columns.used()[term.word];
  const Ref empty = column.may_be_empty() ? code_.input(emptiness_input(term.word)) : no;
  if (term.op == Operator::has) return {code_(Op::negation, empty)};
  return {code_.input(column_input(term.word)), column.type == ValueType::text ? no : empty};
}

Lowered Lowering::compute(TermId id) {
  const Term& term = program_[id];
  if (term.arity == 0) return leaf(term);
  const Lowered a = (*this)(term.operand[0]);
  const Lowered b = term.arity > 1 ? (*this)(term.operand[1]) : Lowered{};
  switch (term.op) {
    case Operator::is_top:
      return {a.top, a.fault};
    case Operator::may_hold:
      return {code_(Op::either, a.value, a.top), a.fault};
    case Operator::logical_and:
      return connect(Op::both, a, b);
    case Operator::logical_or:
      return connect(Op::either, a, b);
    case Operator::choice: {
      const Lowered c = (*this)(term.operand[2]);
      const auto pick = [&](Ref Lowered::*part) {
        return code_(Op::select, a.value, b.*part, c.*part);
      };
      const Ref value = pick(&Lowered::value);
      const Ref top = code_(Op::either, a.top, code_.but_not(pick(&Lowered::top), a.fault));
      return {value, code_(Op::either, a.fault, pick(&Lowered::fault)), top};
    }
    default:
      break;
  }
  Lowered own = operate(term, a.value, b.value);
  if (facts_ != nullptr && !facts_->may_fault[id]) own.fault = no;
  return {own.value, code_(Op::either, code_(Op::either, a.fault, b.fault), own.fault),
          code_(Op::either, a.top, b.top)};
}

Lowered Lowering::operate(const Term& term, Ref a, Ref b) {
  const ValueType from = program_[term.operand[0]].type;
  const auto by_type = [&](Op on_integers, Op on_reals) {
    return Lowered{code_(from == ValueType::real ? on_reals : on_integers, a, b)};
  };
  switch (term.op) {
    case Operator::min:
      return by_type(Op::min, Op::min_real);
    case Operator::max:
      return by_type(Op::max, Op::max_real);
    case Operator::less:
      return by_type(Op::less, Op::less_real);
    case Operator::at_most:
      return by_type(Op::at_most, Op::at_most_real);
    case Operator::equal:
      return by_type(Op::equal, Op::equal_real);
    case Operator::logical_not:
      return {code_(Op::negation, a)};
    case Operator::complement:
      return {code_(Op::bit_xor, a, code_.constant(-1))};
    case Operator::bit_and:
      return {code_(Op::bit_and, a, b)};
    case Operator::bit_or:
      return {code_(Op::bit_or, a, b)};
    case Operator::bit_xor:
      return {code_(Op::bit_xor, a, b)};
    case Operator::shift_left:
      return {code_(Op::shift_left, a, b), code_(Op::shift_fails, b)};
    case Operator::shift_right:
      return {code_(Op::shift_right, a, b), code_(Op::shift_fails, b)};
    case Operator::count:
      return {code_(Op::count, a)};
    case Operator::convert:
      if (from == ValueType::real)
        return {code_(Op::to_integer, a), code_(Op::to_integer_fails, a)};
      return {term.type == ValueType::real ? code_(Op::to_real, a) : a};
    default:
      return arithmetic(term, a, b);
  }
}

Lowered Lowering::arithmetic(const Term& term, Ref a, Ref b) {
  const bool reals = term.type == ValueType::real;
  const auto checked = [&](Op op, Op overflows) {
    const Ref value = code_(op, a, b);
    return Lowered{value, code_(overflows, value, a, b)};
  };
  switch (term.op) {
    case Operator::negate:
      if (reals) return {code_(Op::bit_xor, a, code_.constant(lowest_key))};
      return {code_(Op::subtract, no, a), code_(Op::equal, a, code_.constant(lowest_key))};
    case Operator::abs:
      if (reals) return {code_(Op::bit_and, a, code_.constant(no_key))};
      return {code_(Op::abs, a), code_(Op::equal, a, code_.constant(lowest_key))};
    case Operator::add:
      return reals ? checked(Op::add_real, Op::real_overflows)
                   : checked(Op::add, Op::add_overflows);
    case Operator::subtract:
      return reals ? checked(Op::subtract_real, Op::real_overflows)
                   : checked(Op::subtract, Op::subtract_overflows);
    case Operator::multiply:
      if (reals) return checked(Op::multiply_real, Op::real_overflows);
      return {code_(Op::multiply, a, b), code_(Op::multiply_overflows, a, b)};
    case Operator::remainder:
      return {code_(Op::remainder, a, b), code_(Op::equal, b, no)};
    default:
      break;
  }
  if (!reals) return {code_(Op::divide, a, b), code_(Op::divide_fails, a, b)};
  const Lowered quotient = checked(Op::divide_real, Op::real_overflows);
  return {quotient.value, code_(Op::either, quotient.fault, code_(Op::equal_real, b, no))};
}

/// An operand that settles the result excuses a fault in the other, whichever comes first.
Lowered Lowering::connect(Op connective, Lowered a, Lowered b) {
  const auto open = [&](Lowered side) {
    return code_(Op::either, side.fault,
                 connective == Op::both ? side.value : code_(Op::negation, side.value));
  };
  const Ref first = code_(Op::both, a.fault, open(b));
  const Ref fault = code_(Op::either, first, code_(Op::both, b.fault, open(a)));
  return {code_(connective, a.value, b.value), fault, code_(Op::either, a.top, b.top)};
}

Ref Lowering::gate(const Rule& rule) {
  Ref open = yes;
  for (const TermId id : rule.conditions) {
    if (!program_[id].is_static()) continue;
    const Lowered test = (*this)(id);
    open = code_(Op::both, open, code_(Op::either, test.value, test.fault));
  }
  return open;
}

Ref Lowering::has_values(TermId id) {
  const Term& term = program_[id];
  // A lone state has a value wherever its node is reached.
  if (program_.states.size() == 1) return yes;
  if (term.op == Operator::state && storage_of(program_.states[term.word]).join != CellJoin::any) {
    return code_(Op::less, code_.input(static_cast<u32>(term.word)), code_.constant(no_key));
  }
  Ref all = yes;
  for (const TermId operand : term.operands()) all = code_(Op::both, all, has_values(operand));
  return all;
}

Lowered Lowering::guard(const Rule& rule, Ref gate) {
  Lowered all{code_(Op::both, gate, has_values(rule.value))};
  for (const TermId id : rule.conditions) {
    all = connect(Op::both, all, {has_values(id)});
    all = connect(Op::both, all, (*this)(id));
  }
  return all;
}

Lowered Lowering::stored(const Rule& rule, Ref& gives) {
  const StateInfo& state = program_.states[rule.state];
  const Range range = facts_ != nullptr ? facts_->ranges[rule.value] : Range::of_type(state.type);
  const Storage storage = storage_of(state);
  auto [word, fault, top] = (*this)(rule.value);
  if (state.type == ValueType::integer) {
    // The two ends of the range mark states without a value, and `top`.
    const Ref lowest =
        range.low <= lowest_key ? code_(Op::equal, word, code_.constant(lowest_key)) : no;
    const Ref highest = range.high >= no_key ? code_(Op::equal, word, code_.constant(no_key)) : no;
    fault = code_(Op::either, fault, code_.but_not(code_(Op::either, lowest, highest), top));
  } else if (state.type == ValueType::real) {
    const double worst = state.join == Join::min ? HUGE_VAL : -HUGE_VAL;
    if (state.join != Join::flat && (range.low == worst || range.high == worst)) {
      gives = code_.but_not(gives, code_(Op::equal, word, code_.constant(word_of(worst))));
    }
    // Adding zero turns -0 into +0, so that equal values have equal words.
    if (range.low <= 0 && range.high >= 0) word = code_(Op::add_real, word, no);
    word = code_(Op::order_real, word);
  }
  word = code_(Op::bit_xor, word, code_.constant(storage.inverted));
  return {code_(Op::select, top, code_.constant(top_key), word), fault};
}

Transfer Lowering::transfer(std::span<const Rule> rules, std::span<const Ref> gates) {
  Transfer all;
  for (const StateInfo& state : program_.states)
    all.words.push_back(code_.constant(identity_of(storage_of(state).join)));
  for (std::size_t number = 0; number < rules.size(); ++number) {
    const Rule& rule = rules[number];
    const Lowered when = guard(rule, gates.empty() ? yes : gates[number]);
    Ref gives = when.value;
    const Lowered offer = stored(rule, gives);
    const Ref fault = code_(Op::either, when.fault, code_(Op::both, when.value, offer.fault));
    gives = code_.but_not(gives, fault);

    const CellJoin join = storage_of(program_.states[rule.state]).join;
    const Op joining =
        join == CellJoin::flat ? Op::join_flat : (join == CellJoin::min ? Op::min : Op::bit_or);
    Ref& word = all.words[rule.state];
    word = code_(joining, word,
                 code_(Op::select, gives, offer.value, code_.constant(identity_of(join))));
    all.fires = code_(Op::either, all.fires, gives);
    all.fault = code_(Op::either, all.fault, fault);
  }
  return all;
}

}  // namespace kleene::rules
