// Recursive descent, with precedence climbing for the binary operators. Every statement opens with
// a reserved word, so line ends mean nothing.
#include "language/rules/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/quoted.hpp"
#include "language/rules/tokens.hpp"

namespace kleene::rules {
namespace {

using enum Operator;
using Kind = Token::Kind;

constexpr int not_level = 3;
constexpr int comparison_level = 4;
constexpr int prefix_level = 11;

struct Infix {
  std::string_view name;
  int level;
  Operator op;
};
constexpr std::array<Infix, 20> infixes{{
    {"or", 1, logical_or}, {"||", 1, logical_or}, {"and", 2, logical_and}, {"&&", 2, logical_and},
    {"<", 4, less},        {">", 4, less},        {"<=", 4, at_most},      {">=", 4, at_most},
    {"==", 4, equal},      {"!=", 4, equal},      {"|", 5, bit_or},        {"^", 6, bit_xor},
    {"&", 7, bit_and},     {"<<", 8, shift_left}, {">>", 8, shift_right},  {"+", 9, add},
    {"-", 9, subtract},    {"*", 10, multiply},   {"/", 10, divide},       {"%", 10, remainder},
}};

struct Function {
  std::string_view name;
  Operator op;
  ValueType type = ValueType::integer;
};
constexpr std::array<Function, 9> functions{{
    {"min", min},
    {"max", max},
    {"abs", abs},
    {"count", count},
    {"has", has},
    {"is_top", is_top},
    {"i64", convert},
    {"f64", convert, ValueType::real},
    {"bits", convert, ValueType::bits},
}};

constexpr std::array<std::string_view, 16> reserved_words{
    "state", "param", "seed", "rule", "if",  "and", "or",   "not",
    "true",  "false", "inf",  "top",  "src", "dst", "edge", "node"};

class Parser {
 public:
  explicit Parser(const Source& source) : program_{source}, token_(next_token(source, 0)) {}

  Program parse() && {
    while (token_.kind != Kind::end) {
      if (accept("state")) {
        state();
      } else if (accept("param")) {
        param();
      } else if (accept("seed")) {
        seed();
      } else if (accept("rule")) {
        rule();
      } else if (token_.spelling == "=") {
        fail(token_.offset, "to compare, write ==");
      } else if (!accept(";")) {
        expected("state, param, seed or rule");
      }
    }
    if (program_.states.empty()) expected("a state, such as `state cost: f64 = min`");
    if (program_.seeds.empty()) {
      expected(
          fmt::format("the value that sources start at: `seed {} = ...`", program_.states[0].name));
    }
    return std::move(program_);
  }

 private:
  void state() {
    const Token name = new_name(program_.states.size(), "states");
    if (name.spelling == "query")
      fail(name.offset, "the output has a column `query`: pick another name");
    expect(":");
    const ValueType type = value_type();
    expect("=");
    const u32 offset = token_.offset;
    const auto join = static_cast<Join>(one_of(join_names, "a join: min, max, or, and or flat"));
    const bool logical = join == Join::any || join == Join::all;
    if (join == Join::flat ? type == ValueType::bits : logical == is_number(type)) {
      const char* others = type == ValueType::bits ? "`or` or `and`" : "`or`, `and` or `flat`";
      fail(offset,
           fmt::format("{} cannot be joined by `{}`: use {}", spelling(type), spelling(join),
                       is_number(type) ? "`min`, `max` or `flat`, or another type" : others));
    }
    program_.states.push_back({std::string(name.spelling), type, join});
  }

  void param() {
    const Token name = new_name(program_.params.size(), "params");
    Param declared{std::string(name.spelling), name.offset};
    const bool typed = accept(":");
    if (typed) declared.type = value_type();
    if (accept("=")) {
      const std::string sign = accept("-") ? "-" : "";
      const auto value = parse_literal(sign + std::string(token_.spelling));
      if (value && !typed) declared.type = value->type;
      if (value) declared.fallback = literal_as(*value, declared.type);
      if (!declared.fallback)
        expected(fmt::format("a plain value of type {}", spelling(declared.type)));
      advance();
    } else if (!typed) {
      expected(fmt::format("a type or a default: `param {}: f64 = 1`", declared.name));
    }
    program_.params.push_back(std::move(declared));
  }

  void seed() {
    Rule start = target();
    if (std::ranges::count(program_.seeds, start.state, &Rule::state) != 0) {
      fail(start.offset, "this state has a seed already: remove one");
    }
    expect("=");
    start.value = expression();
    program_.seeds.push_back(start);
  }

  void rule() {
    if (!accept("dst") || !accept(".")) expected("`dst.STATE <- VALUE`");
    Rule transfer = target();
    // Two tokens, so that `a<-1` is still a comparison.
    if (!program_.source.text.substr(token_.offset).starts_with("<-")) expected("`<-`");
    advance();
    advance();
    transfer.value = expression();
    if (accept("if")) transfer.conditions.push_back(expression());
    if (token_.spelling == "else") fail(token_.offset, "to choose a value, write `TEST ? A : B`");
    program_.rules.push_back(transfer);
  }

  Rule target() {
    const auto found = find_named(program_.states, token_.spelling);
    if (!found) expected(fmt::format("a state declared above ({})", list_names(program_.states)));
    return {*found, advance().offset};
  }

  Token new_name(std::size_t declared, std::string_view what) {
    if (token_.kind != Kind::word) expected("a name");
    const std::string_view name = token_.spelling;
    if (std::ranges::count(reserved_words, name) != 0 || find_named(program_.states, name) ||
        find_named(program_.params, name)) {
      fail(token_.offset, fmt::format("the name {} is taken: pick another", in_quotes(name)));
    }
    if (declared == max_declarations)
      fail(token_.offset, fmt::format("more than {} {}", declared, what));
    return advance();
  }

  ValueType value_type() {
    return static_cast<ValueType>(
        one_of(std::span(type_names).first(4), "a type: bool, i64, f64 or bits"));
  }

  TermId expression() {
    const TermId test = binary(1);
    const u32 offset = token_.offset;
    if (!accept("?")) return test;
    enter();
    const TermId if_so = expression();
    expect(":");
    const TermId if_not = expression();
    --nesting_;
    return add_term({.op = choice, .offset = offset}, {test, if_so, if_not});
  }

  /// Takes the operators of `level` and above.
  TermId binary(int level) {
    enter();
    TermId left = prefixed();
    for (int last = 0;;) {
      const auto* infix = std::ranges::find(infixes, token_.spelling, &Infix::name);
      if (infix == infixes.end() || infix->level < level) break;
      if (last == comparison_level && infix->level == last) {
        fail(token_.offset, "comparisons do not chain: join them with `and`");
      }
      last = infix->level;
      const u32 offset = advance().offset;
      TermId right = binary(last + 1);
      if (last == comparison_level && infix->name[0] == '>') std::swap(left, right);
      left = add_term({.op = infix->op, .offset = offset}, {left, right});
      if (infix->name == "!=") left = add_term({.op = logical_not, .offset = offset}, {left});
    }
    --nesting_;
    return left;
  }

  TermId prefixed() {
    const auto apply = [this, offset = token_.offset](Operator op, int level) {
      return add_term({.op = op, .offset = offset}, {binary(level)});
    };
    if (accept("not")) return apply(logical_not, not_level);
    if (accept("!")) return apply(logical_not, prefix_level);
    if (accept("-")) return apply(negate, prefix_level);
    if (accept("~")) return apply(complement, prefix_level);
    if (!accept("(")) return leaf();
    const TermId inner = expression();
    expect(")");
    return inner;
  }

  TermId leaf() {
    Term term{.offset = token_.offset};
    const std::string_view word = token_.spelling;
    if (word == "true" || word == "false" || word == "inf" || token_.kind == Kind::literal) {
      const Literal value = parse_literal(advance().spelling).value_or(Literal{});
      term.type = value.type;
      term.word = value.word;
    } else if (token_.kind == Kind::text) {
      term.type = ValueType::text;
      term.text = advance().text;
    } else if (accept("top")) {
      term.op = top;
    } else if (std::ranges::count(scope_names, word) != 0) {
      term.op = column;
      term.scope = static_cast<Scope>(one_of(scope_names, ""));
      expect(".");
      if (token_.kind != Kind::word && token_.kind != Kind::text)
        expected("a name, in quotes if need be");
      term.text = token_.kind == Kind::text ? token_.text : std::string(token_.spelling);
      advance();
    } else if (token_.kind == Kind::word && std::ranges::count(reserved_words, word) == 0) {
      term.op = Operator::param;
      term.text = advance().spelling;
      if (accept("(")) return call(term.text, term.offset);
    } else {
      expected("a value");
    }
    return add_term(std::move(term), {});
  }

  TermId call(std::string_view name, u32 offset) {
    const auto* function = std::ranges::find(functions, name, &Function::name);
    if (function == functions.end()) {
      fail(
          offset,
          fmt::format(
              "unknown function {}: there are min, max, abs, count, has, is_top, i64, f64 and bits",
              in_quotes(name)));
    }
    const Term term{.op = function->op, .type = function->type, .offset = offset};
    TermId result = expression();
    if (term.op == min || term.op == max) {
      expect(",");
      do {
        result = add_term(term, {result, expression()});
      } while (accept(","));
    } else {
      result = add_term(term, {result});
    }
    expect(")");
    return result;
  }

  TermId add_term(Term term, std::initializer_list<TermId> operands) {
    std::size_t height = 1;
    for (const TermId operand : operands) {
      term.operand[term.arity++] = operand;
      height = std::max(height, heights_[operand] + 1);
    }
    if (height > max_depth) too_deep(term.offset);
    if (heights_.size() == max_terms) {
      fail(term.offset,
           fmt::format("more than {} values and operators: move some into columns", max_terms));
    }
    heights_.push_back(height);
    program_.terms.push_back(std::move(term));
    return static_cast<TermId>(heights_.size() - 1);
  }

  void enter() {
    if (++nesting_ > max_depth) too_deep(token_.offset);
  }
  [[noreturn]] void too_deep(u32 offset) const {
    fail(offset, fmt::format("more than {} levels deep: split this into several rules", max_depth));
  }

  Token advance() {
    return std::exchange(token_,
                         next_token(program_.source, token_.offset + token_.spelling.size()));
  }
  bool accept(std::string_view wanted) {
    if (token_.spelling != wanted) return false;
    advance();
    return true;
  }
  void expect(std::string_view wanted) {
    if (!accept(wanted)) expected(fmt::format("`{}`", wanted));
  }
  std::ptrdiff_t one_of(std::span<const std::string_view> names, std::string_view what) {
    const auto found = std::ranges::find(names, token_.spelling);
    if (found == names.end()) expected(what);
    advance();
    return found - names.begin();
  }
  [[noreturn]] void expected(std::string_view what) const {
    fail(token_.offset,
         fmt::format("expected {}, found {}", what,
                     token_.kind == Kind::end ? "the end" : in_quotes(token_.spelling)));
  }
  [[noreturn]] void fail(u32 offset, std::string_view message) const {
    program_.source.fail(offset, message);
  }

  Program program_;
  Token token_;
  std::vector<std::size_t> heights_;
  std::size_t nesting_ = 0;
};

}  // namespace

Program parse(const Source& source) {
  if (source.text.size() > max_text_bytes) {
    source.fail(0, fmt::format("longer than {} KiB, the limit for rules: is this the graph?",
                               max_text_bytes >> 10));
  }
  return Parser(source).parse();
}

}  // namespace kleene::rules
