// Seeded programs that are well typed and monotone by construction.
#pragma once

#include "rules/model.hpp"
#include "support/random.hpp"

namespace kleene::test {

/// The literals that a random model may use.
inline Scope literals() {
  Scope scope{{"true", truth(true)}, {"false", truth(false)}, {"top", {.mark = Mark::top}}};
  for (const char* text : {"0", "1", "2", "3", "7", "40", "3000000000000000000", "0.0", "0.5",
                           "1.0", "2.25", "40.0", "1e300", "inf"}) {
    scope[text] = {parse_param(text)};
  }
  return scope;
}

class RandomModel {
 public:
  explicit RandomModel(Random& random)
      : random_(random), faulty_(one_in(4)), reads_nodes_(one_in(2)) {}

  Model make() && {
    for (std::size_t count = one_in(2) ? 1 : 1 + random_.below(4); model_.states.size() < count;) {
      const auto [type, join] = pick<std::pair<ValueType, Join>>({{integer, Join::min},
                                                                  {integer, Join::min},
                                                                  {integer, Join::max},
                                                                  {real, Join::min},
                                                                  {real, Join::min},
                                                                  {real, Join::max},
                                                                  {bits, Join::any},
                                                                  {bits, Join::all},
                                                                  {boolean, Join::any},
                                                                  {boolean, Join::all},
                                                                  {integer, Join::flat},
                                                                  {real, Join::flat},
                                                                  {boolean, Join::flat}});
      model_.states.push_back({fmt::format("s{}", model_.states.size()), type, join});
    }
    const bool plain = model_.states.size() == 1 && !one_in(3);
    for (std::size_t state = 0; state < model_.states.size(); ++state) {
      const ValueType type = model_.states[state].type;
      in_seed_ = true;
      if (state == 0 || !one_in(3))
        model_.seeds.push_back({state, plain && !one_in(3) ? zero(type) : fixed(type, 1)});
      in_seed_ = false;
      for (std::size_t left = 1 + random_.below(3); left > 0; --left) {
        model_.rules.push_back(plain ? plain_rule() : any_rule(state));
      }
    }
    return model_;
  }

 private:
  using enum ValueType;
  using E = Expression;

  bool one_in(std::uint64_t count) { return random_.below(count) == 0; }
  template <class T = std::string>
  T pick(const std::vector<T>& items) {
    return items[random_.below(items.size())];
  }
  static bool is_number(ValueType type) { return type == integer || type == real; }
  static bool rises(Join join) { return join == Join::max || join == Join::any; }
  static E zero(ValueType type) {
    if (type == boolean) return {"true"};
    return type == bits ? E{"bits", {{"0"}}} : E{type == real ? "0.0" : "0"};
  }

  /// Of the kinds that the compiler looks out for.
  ModelRule plain_rule() {
    const auto& [name, type, join] = model_.states[0];
    const E own{"src." + name};
    const E guard = one_in(2) ? E{"true"} : fixed(boolean, 1);
    if (!is_number(type) || join == Join::flat) return {0, own, guard};
    const bool least = join == Join::min;
    if (one_in(4)) return {0, {least ? "max" : "min", {own, fixed(type, 1)}}, guard};
    if (one_in(4)) {
      const E bound = fixed(type, 0);
      return {0,
              {least ? "+" : "-", {bound, size(type)}},
              {"and", {{">=", {least ? bound : own, least ? own : bound}}, guard}}};
    }
    const E sum{least ? "+" : "-", {own, size(type)}};
    return {0, one_in(3) ? E{sum.op, {sum, size(type)}} : sum, guard};
  }

  ModelRule any_rule(std::size_t state) {
    const auto& [name, type, join] = model_.states[state];
    E value = join == Join::flat ? unordered(type, 2, true) : moving(type, rises(join), 3);
    // A cap keeps it from improving for ever.
    const E cap{type == real ? "40.0" : "40"};
    if (join == Join::max) value = {"min", {value, cap}};
    if (join == Join::min) value = {"max", {value, {"-", {cap}}}};
    return {state, value, one_in(3) ? E{"true"} : guard(2)};
  }

  E guard(int depth) {
    if (depth > 0 && one_in(3)) return {pick({"and", "or"}), {guard(depth - 1), guard(depth - 1)}};
    if (one_in(4)) return unordered(boolean, 1, true);
    return one_in(12) ? E{"is_top", {unordered(integer, 1, true)}} : moving(boolean, true, 2);
  }

  /// Never negative.
  E size(ValueType type) {
    if (one_in(5)) return {"abs", {column(type)}};
    if (type == real)
      return one_in(2) ? E{"f64", {size(integer)}} : E{pick({"edge.p", "0.5", "1.0", "2.25"})};
    return {pick({"edge.weight", "edge.weight", "1", "2", "own", "shared",
                  faulty_ ? "3000000000000000000" : "3"})};
  }

  E column(ValueType type) {
    if (type == real) return in_seed_ || one_in(2) ? E{"f64", {column(integer)}} : E{"edge.p"};
    if (in_seed_) return {"node.n"};
    if (reads_nodes_ && one_in(3)) return {pick({"src.n", "dst.n"})};
    return {pick({"edge.k", "edge.weight", faulty_ ? "edge.gap" : "edge.k"})};
  }

  E leaf(ValueType type) {
    if (type == bits) return {"bits", {leaf(integer)}};
    if (type == boolean && !in_seed_ && one_in(2))
      return {pick({"(edge.label == 'a')", "has(edge.gap)"})};
    if (type == boolean) return {pick({"<", ">="}), {column(integer), leaf(integer)}};
    if (one_in(2)) return column(type);
    if (faulty_ && one_in(4))
      return {type == real ? pick({"1e300", "inf"}) : "3000000000000000000"};
    return {type == real ? pick({"0.0", "0.5", "2.25"})
                         : pick({"0", "1", "2", "7", "own", "shared"})};
  }

  E fixed(ValueType type, int depth) { return unordered(type, depth, false); }

  /// Any operator at all, over what does not move, and perhaps flat states.
  E unordered(ValueType type, int depth, bool flat) {
    if (flat && (depth == 0 || one_in(2))) {
      for (const StateInfo& state : model_.states) {
        if (state.join == Join::flat && state.type == type && !one_in(4))
          return {one_in(20) && type != real ? "top" : "src." + state.name};
      }
    }
    if (depth == 0 || one_in(3)) return leaf(type);
    const auto part = [&](ValueType of) { return unordered(of, depth - 1, flat); };
    if (one_in(6)) return {"?", {part(boolean), part(type), part(type)}};
    if (type == boolean) {
      const ValueType compared = one_in(2) ? integer : real;
      if (one_in(2)) return {pick({"<", ">=", "==", "!="}), {part(compared), part(compared)}};
      return one_in(3) ? E{"not", {part(boolean)}}
                       : E{pick({"and", "or"}), {part(boolean), part(boolean)}};
    }
    if (type == bits) {
      if (one_in(3)) return {pick({"<<", ">>"}), {part(bits), faulty_ ? part(integer) : E{"3"}}};
      return {pick({"&", "|", "^"}), {part(bits), part(bits)}};
    }
    if (one_in(6)) return {pick({"-", "abs"}), {part(type)}};
    if (one_in(6)) return type == real ? E{"f64", {part(integer)}} : E{"i64", {part(real)}};
    if (one_in(5))
      return {type == real || one_in(2) ? "/" : "%",
              {part(type), faulty_ ? part(type) : E{type == real ? "2.25" : "3"}}};
    return {pick({"+", "-", "*", "min", "max"}), {part(type), part(type)}};
  }

  /// Rises as the search goes on if `up`, and otherwise falls.
  E moving(ValueType type, bool up, int depth) {
    if (depth == 0 || one_in(3)) {
      for (const StateInfo& state : model_.states) {
        if (state.join != Join::flat && state.type == type && rises(state.join) == up && !one_in(4))
          return {"src." + state.name};
      }
    }
    if (depth == 0) return fixed(type, 1);
    const auto with = [&](ValueType of) { return moving(of, up, depth - 1); };
    const auto against = [&](ValueType of) { return moving(of, !up, depth - 1); };
    if (one_in(7)) return {"?", {fixed(boolean, 1), with(type), with(type)}};
    if (type == boolean) {
      const ValueType compared = one_in(2) ? integer : real;
      if (one_in(2)) return {">=", {with(compared), against(compared)}};
      if (one_in(3)) return {"!=", {with(bits), zero(bits)}};
      return one_in(3) ? E{"not", {against(boolean)}}
                       : E{pick({"and", "or"}), {with(boolean), with(boolean)}};
    }
    if (type == bits) {
      if (one_in(3))
        return one_in(2) ? E{"~", {against(bits)}}
                         : E{pick({"<<", ">>"}), {with(bits), {pick({"1", "40"})}}};
      return {pick({"&", "|"}), {with(bits), with(bits)}};
    }
    if (one_in(6)) return one_in(2) ? E{"-", {against(type)}} : E{"-", {with(type), against(type)}};
    if (one_in(4)) return {faulty_ && one_in(2) ? "/" : "*", {with(type), size(type)}};
    if (one_in(5) && type == real) return {"f64", {with(integer)}};
    if (one_in(5) && type == integer)
      return one_in(2) ? E{"count", {with(bits)}} : E{"i64", {with(one_in(2) ? real : boolean)}};
    return {pick({"+", "+", "min", "max"}), {with(type), with(type)}};
  }

  Random& random_;
  /// It may overflow, divide by zero or read an empty cell.
  bool faulty_;
  bool reads_nodes_;
  bool in_seed_ = false;
  Model model_;
};

}  // namespace kleene::test
