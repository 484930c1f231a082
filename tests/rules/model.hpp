// Rules as the tests see them: a tree of their own, which prints as text and which a naive
// evaluator walks, one edge and one rule at a time. It shares nothing with the compiler.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "kleene/engine.hpp"

namespace kleene::test {

struct Value {
  /// A truth is 0 or 1.
  Number number = std::int64_t{0};
  Mark mark = Mark::value;
  bool fault = false;

  std::int64_t integer() const { return std::get<std::int64_t>(number); }
  bool operator==(const Value&) const = default;
};

/// A leaf's `op` is its text, and its value is looked up under that.
struct Expression {
  std::string op;
  std::vector<Expression> operands{};

  std::string text() const {
    const auto part = [&](std::size_t k) { return operands[k].text(); };
    if (operands.empty()) return op;
    if (operands.size() == 1) return fmt::format("({}({}))", op, part(0));
    if (operands.size() == 3) return fmt::format("({} ? {} : {})", part(0), part(1), part(2));
    if (op == "min" || op == "max") return fmt::format("{}({}, {})", op, part(0), part(1));
    return fmt::format("({} {} {})", part(0), op, part(1));
  }
};

using Scope = std::map<std::string, Value>;

inline constexpr Value fault{.fault = true};
inline Value truth(bool holds) { return {std::int64_t{holds}}; }

inline Value exactly(__int128_t wide) {
  const auto narrow = static_cast<std::int64_t>(wide);
  return narrow == wide ? Value{narrow} : fault;
}

inline Value on_reals(const std::string& op, double a, double b) {
  if (op == "/" && b == 0) return fault;
  const std::map<std::string, double> results{
      {"+", a + b}, {"-", a - b}, {"*", a * b}, {"/", b != 0 ? a / b : 0}};
  const double result = results.at(op);
  return std::isnan(result) || (std::isinf(result) && std::isfinite(a) && std::isfinite(b))
             ? fault
             : Value{result};
}

inline Value on_integers(const std::string& op, __int128_t a, __int128_t b) {
  if (op == "+" || op == "-") return exactly(op == "+" ? a + b : a - b);
  if (op == "*") return exactly(a * b);
  if (op == "/" || op == "%") return b == 0 ? fault : exactly(op == "/" ? a / b : a % b);
  if (op == "&" || op == "|") return exactly(op == "&" ? a & b : a | b);
  if (op == "^") return exactly(a ^ b);
  if (b < 0 || b > 63) return fault;
  const auto bits = static_cast<std::uint64_t>(a);
  return {static_cast<std::int64_t>(op == "<<" ? bits << b : bits >> b)};
}

inline Value binary(const std::string& op, Number a, Number b) {
  if (op == "min" || op == "max") return {op == "min" ? std::min(a, b) : std::max(a, b)};
  if (op == "<" || op == ">=") return truth((a < b) == (op == "<"));
  if (op == "==" || op == "!=") return truth((a == b) == (op == "=="));
  if (std::holds_alternative<double>(a))
    return on_reals(op, std::get<double>(a), std::get<double>(b));
  return on_integers(op, std::get<std::int64_t>(a), std::get<std::int64_t>(b));
}

inline Value unary(const std::string& op, Number operand) {
  if (const auto* real = std::get_if<double>(&operand)) {
    if (op == "i64")
      return std::abs(*real) < 0x1p64 ? exactly(static_cast<__int128_t>(*real)) : fault;
    return {op == "-" ? -*real : std::abs(*real)};
  }
  const std::int64_t a = std::get<std::int64_t>(operand);
  if (op == "-" || op == "abs") return exactly(op == "-" || a < 0 ? -__int128_t{a} : a);
  if (op == "not" || op == "~") return {op == "~" ? ~a : 1 - a};
  if (op == "count") return {std::int64_t{std::popcount(static_cast<std::uint64_t>(a))}};
  return op == "f64" ? Value{static_cast<double>(a)} : Value{a};
}

/// In a guard, a test of `top` holds.
inline Value evaluate(const Expression& expression, const Scope& scope, bool guard = false) {
  const auto& [op, operands] = expression;
  const bool connective = op == "and" || op == "or";
  if (guard && !connective) {
    const Value test = evaluate(expression, scope);
    return test.mark == Mark::top ? truth(true) : test;
  }
  if (operands.empty()) return scope.at(op);
  const Value a = evaluate(operands[0], scope, guard);
  if (op == "is_top") return a.fault ? a : truth(a.mark == Mark::top);
  if (operands.size() != 2 && (a.fault || a.mark == Mark::top)) return a;
  if (operands.size() == 3) return evaluate(operands[a.integer() != 0 ? 1 : 2], scope);
  if (operands.size() == 1) return unary(op, a.number);
  const Value b = evaluate(operands[1], scope, guard);
  if (a.mark == Mark::top || b.mark == Mark::top) return {.mark = Mark::top};
  if (connective && (a == truth(op == "or") || b == truth(op == "or"))) return truth(op == "or");
  if (a.fault || b.fault) return fault;
  return connective ? a : binary(op, a.number, b.number);
}

inline bool mentions_unset(const Expression& expression, const Scope& scope) {
  if (expression.operands.empty()) return scope.at(expression.op).mark == Mark::unset;
  return std::ranges::any_of(expression.operands, [&](const Expression& operand) {
    return mentions_unset(operand, scope);
  });
}

struct ModelRule {
  std::size_t state = 0;
  Expression value;
  Expression guard{"true"};
};

struct Model {
  std::vector<StateInfo> states;
  std::vector<ModelRule> seeds;
  std::vector<ModelRule> rules;

  std::string text() const {
    constexpr std::array types{"bool", "i64", "f64", "bits"};
    constexpr std::array joins{"min", "max", "or", "and", "flat"};
    std::string all = "param shared: i64\nparam own: i64 = 1\n";
    for (const auto& [name, type, join] : states) {
      all += fmt::format("state {}: {} = {}\n", name, types.at(static_cast<int>(type)),
                         joins.at(static_cast<int>(join)));
    }
    for (const ModelRule& seed : seeds)
      all += fmt::format("seed {} = {}\n", states[seed.state].name, seed.value.text());
    for (const ModelRule& rule : rules) {
      all += fmt::format("rule dst.{} <- {} if {}\n", states[rule.state].name, rule.value.text(),
                         rule.guard.text());
    }
    return all;
  }
};

/// The states of one query's reached nodes.
class NaiveSolver {
 public:
  explicit NaiveSolver(const Model& model) : model_(model) {}

  /// Returns whether it changed anything.
  bool apply(const ModelRule& rule, const Scope& scope, NodeId node) {
    if (mentions_unset(rule.value, scope) || mentions_unset(rule.guard, scope)) return false;
    const Value guard = evaluate(rule.guard, scope, true);
    if (guard == truth(false)) return false;
    const Value offer = guard.fault ? guard : evaluate(rule.value, scope);
    const StateInfo& state = model_.states[rule.state];
    using Limits = std::numeric_limits<std::int64_t>;
    if (offer.fault ||
        (state.type == ValueType::integer &&
         (offer.number == Number{Limits::min()} || offer.number == Number{Limits::max()}))) {
      faulted = true;
      return false;
    }
    if (state.join != Join::flat &&
        offer.number == Number{state.join == Join::min ? HUGE_VAL : -HUGE_VAL})
      return false;
    const auto [entry, fresh] = nodes.try_emplace(node, identities());
    Value& held = entry->second[rule.state];
    const Value before = held;
    held = joined(state.join, held, offer);
    return fresh || held != before;
  }

  std::map<NodeId, std::vector<Value>> nodes;
  bool faulted = false;

 private:
  std::vector<Value> identities() const {
    std::vector<Value> values;
    for (const StateInfo& state : model_.states) {
      Value& value = values.emplace_back();
      if (state.join == Join::all)
        value.number = std::int64_t{state.type == ValueType::bits ? -1 : 1};
      if (state.join != Join::all && state.join != Join::any) value.mark = Mark::unset;
    }
    return values;
  }

  static Value joined(Join join, const Value& held, const Value& offer) {
    if (held.mark == Mark::unset || held == offer) return offer;
    if (join == Join::flat) return {.mark = Mark::top};
    constexpr std::array ops{"min", "max", "|", "&"};
    return binary(ops.at(static_cast<int>(join)), held.number, offer.number);
  }

  const Model& model_;
};

}  // namespace kleene::test
