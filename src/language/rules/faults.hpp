// Finds and words a fault. A search only notes that it met one, perhaps at a value that later
// improved, so this looks again at the final values.
#pragma once

#include <string>

#include "language/rules/lower.hpp"
#include "language/rules/scan.hpp"

namespace kleene::rules {

class FaultFinder {
 public:
  /// `rules` are the program's rules, or its seeds.
  FaultFinder(const Binding& binding, std::span<const Rule> rules);

  /// Give it the params and the states, and run it.
  Scanner& scanner() { return scanner_; }
  bool has_fault(u32 item) const { return scanner_.output(0)[item] != 0; }
  /// Throws an `InputError` that points at the operator, and says what happened `where`.
  [[noreturn]] void report(u32 item, std::string_view where) const;

 private:
  Code lower() const;
  i64 value(TermId id, u32 item) const;
  bool faults(TermId id, u32 item) const;
  TermId culprit(TermId id, u32 item) const;
  std::string_view cause(TermId id, u32 item) const;

  const Binding& binding_;
  std::span<const Rule> rules_;
  Scanner scanner_;
};

}  // namespace kleene::rules
