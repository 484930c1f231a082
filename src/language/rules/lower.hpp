// Terms become code. An overflow, a division by zero or an empty cell is a fault: a truth that is
// worked out beside the value, and counts only where that value is used. So is being `top`.
#pragma once

#include <optional>
#include <vector>

#include "language/rules/binding.hpp"
#include "language/rules/code.hpp"

namespace kleene::rules {

// The inputs of lowered code. The first are the stored words of the states at `src`.
constexpr u32 param_input(u64 param) { return max_declarations + param; }
constexpr u32 column_input(u64 column) { return 2 * max_declarations + 2 * column; }
constexpr u32 emptiness_input(u64 column) { return column_input(column) + 1; }

/// How a state is stored: its word, in integer order if it is a float, with `inverted` flipped.
struct Storage {
  CellJoin join;
  i64 inverted;
};
Storage storage_of(const StateInfo& state);

struct Lowered {
  Ref value = CodeBuilder::no;
  Ref fault = CodeBuilder::no;
  Ref top = CodeBuilder::no;
};

/// What some rules or seeds give one node.
struct Transfer {
  /// For each state, a stored word, or its identity.
  std::vector<Ref> words;
  Ref fires = CodeBuilder::no;
  Ref fault = CodeBuilder::no;

  /// The words, then `fires` and `fault`.
  std::vector<Ref> outputs() const;
};

class Lowering {
 public:
  /// With `facts`, tests for faults that cannot happen are left out, and known values folded in.
  Lowering(const Binding& binding, CodeBuilder& code, const Facts* facts = nullptr);

  Lowered operator()(TermId id);
  /// Lets this stand for the term from now on.
  void substitute(TermId id, Lowered lowered) { known_[id] = lowered; }

  /// False where some static condition of the rule is.
  Ref gate(const Rule& rule);
  /// All the conditions of the rule, and `gate`.
  Lowered guard(const Rule& rule, Ref gate = CodeBuilder::yes);
  /// `gates` is empty, or has one for each rule. A rule with a fault gives nothing.
  Transfer transfer(std::span<const Rule> rules, std::span<const Ref> gates = {});

 private:
  Lowered leaf(const Term& term);
  Lowered compute(TermId id);
  Lowered operate(const Term& term, Ref a, Ref b);
  Lowered arithmetic(const Term& term, Ref a, Ref b);
  Lowered connect(Op connective, Lowered a, Lowered b);
  /// Its value is the stored word, and `gives` is narrowed to where there is one.
  Lowered stored(const Rule& rule, Ref& gives);
  Ref has_values(TermId id);

  const Binding& binding_;
  const Program& program_;
  CodeBuilder& code_;
  const Facts* facts_;
  std::vector<std::optional<Lowered>> known_;
};

}  // namespace kleene::rules
