#include "language/rules/check.hpp"

#include <fmt/core.h>

#include <set>

#include "core/quoted.hpp"

namespace kleene::rules {
namespace {

using enum Operator;
using enum ValueType;

std::string_view conversion_hint(ValueType from, ValueType to) {
  if (from == text) return "text can only be compared, with == or !=";
  if (to == text) return "put text in quotes";
  if (to == boolean) return "compare it, as in `x != 0`";
  if (from == real && to == integer) return "declare f64, or round towards zero with i64(...)";
  if (from == boolean && to == bits) return "join tests with `and`, `or` and `not`";
  return from == real ? "convert it with bits(i64(...))" : "convert it with i64(...)";
}

class Checker {
 public:
  Checker(const Program& parsed, Columns& columns, u64 query_params)
      : parsed_(parsed),
        columns_(columns),
        query_params_(query_params),
        out_{.source = parsed.source, .states = parsed.states, .params = parsed.params} {}

  Program check() && {
    for (const Rule& seed : parsed_.seeds) out_.seeds.push_back(check_rule(seed));
    in_seed_ = false;
    for (const Rule& rule : parsed_.rules) out_.rules.push_back(check_rule(rule));
    return std::move(out_);
  }

 private:
  Rule check_rule(const Rule& rule) {
    Rule checked{rule.state, rule.offset, as(typed(rule.value), out_.states[rule.state].type)};
    for (const TermId guard : rule.conditions) split(guard, checked.conditions);
    return checked;
  }

  void split(TermId guard, std::vector<TermId>& conditions) {
    if (parsed_[guard].op != logical_and) return conditions.push_back(condition(guard));
    for (const TermId operand : parsed_[guard].operands()) split(operand, conditions);
  }

  TermId condition(TermId id) {
    const Term& term = parsed_[id];
    if (term.op == logical_and || term.op == logical_or) {
      return add_term(term.op, boolean, term.offset,
                      {condition(term.operand[0]), condition(term.operand[1])});
    }
    const TermId test = as(typed(id), boolean);
    return (out_[test].needs & needs_state) != 0 ? add_term(may_hold, boolean, term.offset, {test})
                                                 : test;
  }

  TermId typed(TermId id) {
    const Term& term = parsed_[id];
    if (term.arity == 0) return add_leaf(resolve(term));
    std::array<TermId, 3> operands{};
    for (u32 k = 0; k < term.arity; ++k) operands[k] = typed(term.operand[k]);
    return apply(term, operands[0], operands[1], operands[2]);
  }

  TermId apply(const Term& term, TermId a, TermId b, TermId c) {
    const auto uniform = [&](ValueType operands, ValueType result) {
      if (term.arity == 1) return add_term(term.op, result, term.offset, {as(a, operands)});
      return add_term(term.op, result, term.offset, {as(a, operands), as(b, operands)});
    };
    const bool any_real = out_[a].type == real || (term.arity == 2 && out_[b].type == real);
    const ValueType number = any_real ? real : integer;
    switch (term.op) {
      case remainder:
        return uniform(integer, integer);
      case less:
      case at_most:
        return uniform(number, boolean);
      case equal:
        require_known_label(a, b);
        require_known_label(b, a);
        return uniform(common_type(a, b), boolean);
      case logical_not:
      case logical_and:
      case logical_or:
        return uniform(boolean, boolean);
      case complement:
      case bit_and:
      case bit_or:
      case bit_xor:
        return uniform(bits, bits);
      case shift_left:
      case shift_right:
        return add_term(term.op, bits, term.offset, {as(a, bits), as(b, integer)});
      case count:
        return uniform(bits, integer);
      case choice: {
        const ValueType type = common_type(b, c);
        return add_term(choice, type, term.offset, {as(a, boolean), as(b, type), as(c, type)});
      }
      case convert:
        converted_.insert(a);
        if (term.type != integer || out_[a].type == text || out_[a].type == integer)
          return as(a, term.type);
        return add_term(convert, integer, term.offset, {a});
      case is_top:
        return uniform(out_[a].type, boolean);
      case has:
        if (out_[a].op != column) fail(term.offset, "has() takes a column, as in has(edge.cost)");
        out_.terms[a].op = has;
        out_.terms[a].type = boolean;
        return a;
      default:
        return uniform(number, number);
    }
  }

  ValueType common_type(TermId a, TermId b) const {
    const ValueType first = out_[a].type;
    const ValueType second = out_[b].type;
    if (out_[a].op == top || out_[b].op == top) return out_[a].op == top ? second : first;
    if (first == text || second == text) return first == text ? second : first;
    return first == integer ? second : first;
  }

  /// A misspelt label would otherwise match nothing, in silence.
  void require_known_label(TermId labels, TermId label) const {
    if (out_[labels].op != column || !columns_.used()[out_[labels].word].is_label) return;
    const Term& term = out_[label];
    if (term.op != literal || term.type != text || columns_.graph().labels.find(term.text)) return;
    fail(term.offset,
         fmt::format("unknown label {}: `kleene info` lists the graph's", in_quotes(term.text)));
  }

  /// Whether a column is `i64` depends on how its file was saved, so `length / speed` would round
  /// on one day and not on the next.
  void refuse_silent_rounding(TermId id) const {
    const Term& term = out_[id];
    if (term.type != integer || converted_.contains(id)) return;
    if (term.op == divide) {
      fail(term.offset,
           "this divides integers and rounds, but is used as f64: write f64(a) / b, or i64(a / b) "
           "to round");
    }
    for (const TermId operand : term.operands()) refuse_silent_rounding(operand);
  }

  TermId as(TermId id, ValueType type) {
    Term& term = out_.terms[id];
    if (term.op == top) term.type = type;
    if (term.type == type) return id;
    if (type == real) refuse_silent_rounding(id);
    if (term.type == integer && (type == real || type == bits))
      return add_term(convert, type, term.offset, {id});
    if (term.type == text && term.op == literal && is_number(type)) {
      fail(term.offset,
           "expected a number, found text: leave out the quotes. A column is read as numbers if "
           "all its cells are");
    }
    if (term.type == text && term.op == column) {
      const auto found = columns_.use_as(static_cast<u32>(term.word), type);
      if (const auto* other = std::get_if<std::string>(&found)) {
        fail(term.offset, fmt::format("expected {}, but this column holds {}: correct that cell, "
                                      "or compare with text in quotes",
                                      spelling(type), in_quotes(*other)));
      }
      term.word = std::get<u32>(found);
      term.type = type;
      return id;
    }
    fail(term.offset, fmt::format("expected {}, found {}: {}", spelling(type), spelling(term.type),
                                  conversion_hint(term.type, type)));
  }

  Term resolve(Term term) {
    if (term.op == top) term.needs = needs_state;
    if (term.op == literal && term.type == text) term.word = columns_.word_of_text(term.text);
    if (term.op == param) resolve_param(term);
    if (term.op == column) resolve_member(term);
    return term;
  }

  void resolve_param(Term& term) const {
    const auto found = find_named(out_.params, term.text);
    if (!found && !in_seed_ && find_named(out_.states, term.text)) {
      fail(term.offset, fmt::format("say whose state this is: src.{}", term.text));
    }
    if (!found) {
      fail(term.offset, fmt::format("unknown name {0}: declare `param {1}: f64`, write {2}.{1} for "
                                    "a column, or put text in quotes",
                                    in_quotes(term.text), term.text, in_seed_ ? "node" : "edge"));
    }
    term.word = *found;
    term.type = out_.params[*found].type;
    term.needs = (query_params_ >> *found & 1) != 0 ? needs_query_param : needs_shared_param;
  }

  void resolve_member(Term& term) {
    if (in_seed_ != (term.scope == Scope::node)) {
      fail(term.offset, in_seed_
                            ? "a seed has no edge: it can read params, and columns as node.NAME"
                            : "a rule has two nodes: write src or dst");
    }
    const bool on_nodes = term.scope != Scope::edge;
    if (const auto found = find_named(out_.states, term.text); found && on_nodes && !in_seed_) {
      if (term.scope == Scope::dst) {
        fail(term.offset,
             "a rule reads states at src only: the join already takes in what dst holds");
      }
      term.op = state;
      term.word = *found;
      term.type = out_.states[*found].type;
      term.needs = needs_state;
      return;
    }
    const auto found = columns_.use(term.scope, term.text);
    if (!found) {
      fail(term.offset,
           fmt::format("unknown {} {}: {}", on_nodes ? "state or node column" : "edge column",
                       in_quotes(term.text),
                       on_nodes ? fmt::format("the states are {}, and --nodes gives {}",
                                              list_names(out_.states), columns_.names(term.scope))
                                : "the graph has " + columns_.names(term.scope)));
    }
    term.word = *found;
    term.type = columns_.used()[*found].type;
    term.needs = needs_column;
  }

  TermId add_term(Operator op, ValueType type, u32 offset, std::initializer_list<TermId> operands) {
    Term term{.op = op, .type = type, .offset = offset};
    for (const TermId operand : operands) {
      term.operand[term.arity++] = operand;
      term.needs |= out_[operand].needs;
    }
    return add_leaf(std::move(term));
  }

  TermId add_leaf(Term term) {
    out_.terms.push_back(std::move(term));
    return static_cast<TermId>(out_.terms.size() - 1);
  }

  [[noreturn]] void fail(u32 offset, std::string_view message) const {
    out_.source.fail(offset, message);
  }

  const Program& parsed_;
  Columns& columns_;
  u64 query_params_;
  Program out_;
  /// Terms inside a conversion that the user wrote.
  std::set<TermId> converted_;
  bool in_seed_ = true;
};

}  // namespace

Program check(const Program& parsed, Columns& columns, u64 query_params) {
  return Checker(parsed, columns, query_params).check();
}

}  // namespace kleene::rules
