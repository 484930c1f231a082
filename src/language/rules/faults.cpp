#include "language/rules/faults.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kleene::rules {
namespace {

/// The outputs are whether anything faults; each term's value and fault; and for each rule whether
/// it faults, and whether its guard does.
constexpr std::size_t term_output(std::size_t id) { return 1 + 2 * id; }

}  // namespace

FaultFinder::FaultFinder(const Binding& binding, std::span<const Rule> rules)
    : binding_(binding), rules_(rules), scanner_(binding, lower()) {}

Code FaultFinder::lower() const {
  CodeBuilder code;
  Lowering lowering(binding_, code);
  std::vector<Ref> outputs(term_output(binding_.program.terms.size()));
  outputs[0] = lowering.transfer(rules_).fault;
  const auto add_term = [&](const auto& self, TermId id) -> void {
    outputs[term_output(id)] = lowering(id).value;
    outputs[term_output(id) + 1] = lowering(id).fault;
    for (const TermId operand : binding_.program[id].operands()) self(self, operand);
  };
  for (const Rule& rule : rules_) {
    add_term(add_term, rule.value);
    for (const TermId condition : rule.conditions) add_term(add_term, condition);
    outputs.insert(outputs.end(),
                   {lowering.transfer({&rule, 1}).fault, lowering.guard(rule).fault});
  }
  return code.finish(outputs);
}

i64 FaultFinder::value(TermId id, u32 item) const { return scanner_.output(term_output(id))[item]; }
bool FaultFinder::faults(TermId id, u32 item) const {
  return scanner_.output(term_output(id) + 1)[item] != 0;
}

TermId FaultFinder::culprit(TermId id, u32 item) const {
  const Term& term = binding_.program[id];
  if (term.op == Operator::choice && !faults(term.operand[0], item)) {
    return culprit(term.operand[value(term.operand[0], item) != 0 ? 1 : 2], item);
  }
  for (const TermId operand : term.operands()) {
    if (faults(operand, item)) return culprit(operand, item);
  }
  return id;
}

std::string_view FaultFinder::cause(TermId id, u32 item) const {
  const Term& term = binding_.program[id];
  const auto operand = [&](u32 k) {
    return exact_value(value(term.operand[k], item), binding_.program[term.operand[k]].type);
  };
  if (!faults(id, item))
    return "overflow {}: an i64 state lies strictly between -2^63 and 2^63 - 1";
  if (term.op == Operator::column) return "empty cell {}: fill it, or guard the rule with has(...)";
  if (term.op == Operator::shift_left || term.op == Operator::shift_right)
    return "bad shift {}: shift by 0 to 63";
  if ((term.op == Operator::divide || term.op == Operator::remainder) && operand(1) == 0) {
    return "division by zero {}: guard the rule with `if ... != 0`";
  }
  if (term.type != ValueType::real)
    return "overflow {}: the result does not fit i64, so bound it or use f64";
  if (is_nan(value(id, item)))
    return "no such number {}: inf - inf, inf * 0 and inf / inf have no value";
  return "overflow {}: the result does not fit f64";
}

void FaultFinder::report(u32 item, std::string_view where) const {
  const Program& program = binding_.program;
  std::size_t number = 0;
  const auto output = [&](std::size_t part) {
    return scanner_.output(term_output(program.terms.size() + number) + part)[item] != 0;
  };
  while (!output(0)) ++number;
  const Rule& rule = rules_[number];
  const TermId root = output(1) ? *std::ranges::find_if(rule.conditions,
                                                        [&](TermId id) { return faults(id, item); })
                                : rule.value;
  const TermId id = culprit(root, item);
  program.source.fail(program[id].offset, fmt::format(fmt::runtime(cause(id, item)), where));
}

}  // namespace kleene::rules
