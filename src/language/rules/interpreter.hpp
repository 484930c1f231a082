// Runs code on the CPU a block at a time: each step is one vector loop over all the block's items,
// so deciding what to do costs next to nothing for each.
#pragma once

#include <vector>

#include "language/rules/code.hpp"

namespace kleene::rules {

/// Used by one thread.
class Interpreter {
 public:
  /// A dozen registers of this many words stay in the first-level cache.
  static constexpr u32 block = 256;

  explicit Interpreter(const Code& code);

  /// Null if the code does not read it. It keeps its words from one run to the next.
  i64* input(u32 number) { return number < inputs_.size() ? inputs_[number] : nullptr; }
  /// Gives an input one word for all items.
  void set_input(u32 number, i64 word);
  void run(u32 count);
  const i64* output(std::size_t number) const { return outputs_[number]; }

  struct Instruction {
    Op op;
    i64* result;
    std::array<const i64*, 3> operands;
  };

 private:
  struct alignas(64) Register {
    std::array<i64, block> words;
  };

  std::vector<Register> registers_;
  std::vector<Instruction> instructions_;
  std::vector<i64*> inputs_;
  std::vector<const i64*> outputs_;
};

}  // namespace kleene::rules
