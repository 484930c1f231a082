#include "language/rules/interpreter.hpp"

#include <algorithm>

#include "core/vector_isa.hpp"

namespace kleene::rules {
namespace {

/// A register for each step. That of a result is used again after its last reader.
std::vector<u32> assign_registers(const Code& code, u32& count) {
  constexpr Ref never = ~Ref{0};
  std::vector<Ref> last_reader(code.steps.size(), never);
  for (Ref ref = 0; ref < code.steps.size(); ++ref) {
    for (const Ref operand : code.steps[ref].operands()) {
      if (code.steps[operand].op < Op::constant) last_reader[operand] = ref;
    }
  }
  for (const Ref output : code.outputs) last_reader[output] = never;

  std::vector<u32> registers;
  std::vector<u32> free;
  for (Ref ref = 0; ref < code.steps.size(); ++ref) {
    if (free.empty() || code.steps[ref].op >= Op::constant) free.push_back(count++);
    registers.push_back(free.back());
    free.pop_back();
    for (const Ref operand : code.steps[ref].operands()) {
      if (last_reader[operand] != ref) continue;
      last_reader[operand] = never;
      free.push_back(registers[operand]);
    }
  }
  return registers;
}

template <i64 (*apply)(i64, i64, i64)>
void each(const Interpreter::Instruction& instruction, u32 count) {
  i64* result = instruction.result;
  const i64* a = instruction.operands[0];
  const i64* b = instruction.operands[1];
  const i64* c = instruction.operands[2];
#pragma omp simd
  for (u64 at = 0; at < count; ++at) result[at] = apply(a[at], b[at], c[at]);
}

void execute(const Interpreter::Instruction& instruction, u32 count) {
  switch (instruction.op) {
#define KLEENE_CASE(name, arity, result) \
  case Op::name:                         \
    return each<op::name>(instruction, count);
    KLEENE_RULE_OPERATIONS(KLEENE_CASE)
#undef KLEENE_CASE
    default:
      break;
  }
}

}  // namespace

Interpreter::Interpreter(const Code& code) {
  u32 count = 0;
  const std::vector<u32> assigned = assign_registers(code, count);
  registers_.resize(count);
  const auto words = [&](Ref ref) { return registers_[assigned[ref]].words.data(); };
  for (Ref ref = 0; ref < code.steps.size(); ++ref) {
    const auto& [op, operand, word] = code.steps[ref];
    if (op == Op::constant) {
      std::fill_n(words(ref), block, word);
    } else if (op == Op::input) {
      inputs_.resize(std::max<std::size_t>(inputs_.size(), word + 1));
      inputs_[word] = words(ref);
    } else {
      instructions_.push_back(
          {op, words(ref), {words(operand[0]), words(operand[1]), words(operand[2])}});
    }
  }
  for (const Ref ref : code.outputs) outputs_.push_back(words(ref));
}

void Interpreter::set_input(u32 number, i64 word) {
  if (i64* words = input(number)) std::fill_n(words, block, word);
}

void Interpreter::run(u32 count) {
  vectorised([&] {
    for (const Instruction& instruction : instructions_) execute(instruction, count);
  });
}

}  // namespace kleene::rules
