#include "language/rules/generate.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kleene::rules {
namespace {

/// A kernel has about twenty places that extend a key, and two that extend a cell. Past this cost
/// of all the copies, they would take longer to compile than they could save.
constexpr u64 most_inlined_cost = 960;

u64 cost_of(const Step& step) {
  if (step.op >= Op::constant) return 0;
  return step.op == Op::divide || step.op == Op::remainder || step.op == Op::divide_real ? 16 : 1;
}

std::string name_of(const Kernel& kernel, Ref ref) {
  const Step& step = kernel.code.steps[ref];
  if (step.op < Op::constant) return fmt::format("v{}", ref);
  if (step.op == Op::constant) {
    return magnitude(step.word) < 1 << 20
               ? std::to_string(step.word)
               : fmt::format("i64({:#x}UL)", static_cast<u64>(step.word));
  }
  if (step.word < kernel.edge_input(0)) return fmt::format("src[{}]", step.word);
  if (step.word < kernel.query_input(0))
    return fmt::format("edge[{}]", step.word - kernel.edge_input(0));
  return fmt::format("query[{}]", step.word - kernel.query_input(0));
}

std::string body_of(const Kernel& kernel) {
  std::string body;
  for (Ref ref = 0; ref < kernel.code.steps.size(); ++ref) {
    const Step& step = kernel.code.steps[ref];
    std::string operands;
    for (const Ref operand : step.operands())
      operands += (operands.empty() ? "" : ", ") + name_of(kernel, operand);
    if (step.op < Op::constant)
      body += fmt::format("    const i64 v{} = op::{}({});\n", ref, spelling(step.op), operands);
  }
  for (std::size_t at = 0; at < kernel.code.outputs.size(); ++at) {
    body += fmt::format("    out[{}] = {};\n", at, name_of(kernel, kernel.code.outputs[at]));
  }
  return body;
}

}  // namespace

std::string generate_cuda(const Kernel& kernel) {
  u64 cost = 0;
  for (const Step& step : kernel.code.steps) cost += cost_of(step);
  cost *= kernel.keyed ? 20 : 2;
  const auto states_joined_by = [&](CellJoin join) {
    u64 set = 0;
    for (u32 state = 0; state < kernel.state_count(); ++state)
      set |= u64{kernel.joins[state] == join} << state;
    return set;
  };
  const Step& fault = kernel.code.steps[kernel.code.outputs.back()];
  const bool may_fault = fault.op != Op::constant || fault.word != 0;
  return fmt::format(R"(template <class W>
struct UserRules : rules::Keys {{
  using Weight = W;
  static constexpr bool real = {};
  static constexpr i64 inverted = {};
  static constexpr bool keyed = {};
  static constexpr u32 states = {};
  static constexpr u64 any_states = {:#x};
  static constexpr u64 flat_states = {:#x};
  static constexpr u32 edge_words = {};
  static constexpr bool in_table = {};
  static constexpr bool two_way = {};
  static constexpr u32 query_words = {};
  static constexpr bool may_fault = {};

  /// `out` takes a word for each state, whether a rule fired, and whether one had a fault.
  {}static void transfer(const i64* src, const i64* edge, const i64* query, i64* out) {{
    namespace op = rules::op;
{}  }}
}};
)",
                     kernel.real, kernel.inverted, kernel.keyed, kernel.state_count(),
                     states_joined_by(CellJoin::any), states_joined_by(CellJoin::flat),
                     kernel.edge_words, kernel.in_table, kernel.two_way, kernel.query_words,
                     may_fault, cost > most_inlined_cost ? "__noinline__ " : "", body_of(kernel));
}

}  // namespace kleene::rules
