// Straight-line code over 64-bit words. It has no branches, so one step can serve a block of edges.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "portable/rules.hpp"

namespace kleene::rules {

#define KLEENE_NAME(name, arity, result) name,
enum class Op : u8 { KLEENE_RULE_OPERATIONS(KLEENE_NAME) constant, input };
#undef KLEENE_NAME

std::string_view spelling(Op op);

/// The place of a step, standing for its result.
using Ref = u32;

struct Step {
  Op op = Op::constant;
  std::array<Ref, 3> operand{};
  /// A constant, or the number of an input.
  i64 word = 0;

  std::span<const Ref> operands() const;
  auto operator<=>(const Step&) const = default;
};

struct Code {
  /// Each comes after its operands, and some output needs it.
  std::vector<Step> steps;
  std::vector<Ref> outputs;

  auto operator<=>(const Code&) const = default;
};

/// Simplifies as it goes: constants are folded, identities dropped, and equal steps shared.
class CodeBuilder {
 public:
  /// The constants 0 and 1.
  static constexpr Ref no = 0;
  static constexpr Ref yes = 1;

  CodeBuilder();

  Ref constant(i64 word) { return intern({.word = word}); }
  Ref input(u32 number) { return intern({.op = Op::input, .word = number}); }
  Ref operator()(Op op, Ref a, Ref b = no, Ref c = no);
  Ref but_not(Ref a, Ref b) { return (*this)(Op::both, a, (*this)(Op::negation, b)); }

  std::optional<i64> value_of(Ref ref) const;
  Code finish(std::span<const Ref> outputs) const;

 private:
  std::optional<Ref> simplify(Op op, Ref a, Ref b, Ref c);
  Ref intern(const Step& step);

  std::vector<Step> steps_;
  std::map<Step, Ref> known_;
};

}  // namespace kleene::rules
