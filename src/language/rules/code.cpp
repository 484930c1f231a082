#include "language/rules/code.hpp"

#include <algorithm>
#include <utility>

namespace kleene::rules {
namespace {

struct Operation {
  std::string_view name;
  u32 arity;
  i64 (*apply)(i64, i64, i64);
};

#define KLEENE_DESCRIBE(name, arity, result) Operation{#name, arity, op::name},
constexpr std::array operations{KLEENE_RULE_OPERATIONS(KLEENE_DESCRIBE)};
#undef KLEENE_DESCRIBE

const Operation& operation(Op op) { return operations.at(static_cast<std::size_t>(op)); }

/// For an operation whose operands may swap: the one that changes nothing, and that decides all.
struct Laws {
  i64 identity;
  std::optional<i64> absorbing{};
  bool idempotent = false;
};

std::optional<Laws> laws_of(Op op) {
  switch (op) {
    case Op::add:
    case Op::bit_xor:
      return Laws{0};
    case Op::multiply:
      return Laws{1, 0};
    case Op::min:
    case Op::join_flat:
      return Laws{no_key, lowest_key, true};
    case Op::bit_and:
      return Laws{-1, 0, true};
    case Op::bit_or:
      return Laws{0, -1, true};
    case Op::both:
      return Laws{1, 0, true};
    case Op::either:
      return Laws{0, 1, true};
    default:
      return std::nullopt;
  }
}

}  // namespace

std::string_view spelling(Op op) { return operation(op).name; }

std::span<const Ref> Step::operands() const {
  return std::span(operand).first(op >= Op::constant ? 0 : operation(op).arity);
}

CodeBuilder::CodeBuilder() {
  constant(0);
  constant(1);
}

std::optional<i64> CodeBuilder::value_of(Ref ref) const {
  return steps_[ref].op == Op::constant ? std::optional(steps_[ref].word) : std::nullopt;
}

Ref CodeBuilder::operator()(Op op, Ref a, Ref b, Ref c) {
  if (value_of(a) && value_of(b) && value_of(c)) {
    return constant(operation(op).apply(steps_[a].word, steps_[b].word, steps_[c].word));
  }
  if (const auto laws = laws_of(op)) {
    // One order for equal steps, with any constant last.
    if (value_of(a) || (!value_of(b) && b < a)) std::swap(a, b);
    if (value_of(b) == laws->identity || (laws->idempotent && a == b)) return a;
    if (laws->absorbing && value_of(b) == laws->absorbing) return b;
  }
  if (const auto simpler = simplify(op, a, b, c)) return *simpler;
  return intern({op, {a, b, c}});
}

std::optional<Ref> CodeBuilder::simplify(Op op, Ref a, Ref b, Ref c) {
  const Step inner = steps_[a];
  switch (op) {
    case Op::negation:
    case Op::order_real:
      if (inner.op == op) return inner.operand[0];
      break;
    case Op::bit_xor:
      if (inner.op == op && inner.operand[1] == b) return inner.operand[0];
      break;
    case Op::subtract:
    case Op::shift_left:
    case Op::shift_right:
      if (b == no) return a;
      break;
    case Op::select:
      if (inner.op == Op::constant) return inner.word != 0 ? b : c;
      if (b == c) return b;
      if (inner.op == Op::negation) return (*this)(op, inner.operand[0], c, b);
      break;
    default:
      break;
  }
  return std::nullopt;
}

Ref CodeBuilder::intern(const Step& step) {
  const auto [entry, fresh] = known_.try_emplace(step, steps_.size());
  if (fresh) steps_.push_back(step);
  return entry->second;
}

Code CodeBuilder::finish(std::span<const Ref> outputs) const {
  std::vector<bool> needed(steps_.size());
  for (const Ref output : outputs) needed[output] = true;
  for (std::size_t ref = steps_.size(); ref-- > 0;) {
    if (!needed[ref]) continue;
    for (const Ref operand : steps_[ref].operands()) needed[operand] = true;
  }
  Code code;
  std::vector<Ref> places(steps_.size());
  for (Ref ref = 0; ref < steps_.size(); ++ref) {
    if (!needed[ref]) continue;
    places[ref] = static_cast<Ref>(code.steps.size());
    for (Ref& operand : code.steps.emplace_back(steps_[ref]).operand) operand = places[operand];
  }
  for (const Ref output : outputs) code.outputs.push_back(places[output]);
  return code;
}

}  // namespace kleene::rules
