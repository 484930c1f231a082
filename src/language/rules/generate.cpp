#include "language/rules/generate.hpp"

#include <fmt/core.h>

#include <map>

namespace kleene::rules {
namespace {

/// A kernel has about twenty places that extend a key, and two that extend a cell. Past this cost
/// of all the copies, they would take longer to compile than they could save.
constexpr u64 most_inlined_cost = 960;

u64 cost_of(const Step& step) {
  if (step.op >= Op::constant) return 0;
  return step.op == Op::divide || step.op == Op::remainder || step.op == Op::divide_real ? 16 : 1;
}

/// Long code is cut into functions, which hand values on through an array, since compiling one
/// function takes time with the square of its length.
class Printer {
 public:
  explicit Printer(const Kernel& kernel) : kernel_(kernel), steps_(kernel.code.steps) {
    for (Ref ref = 0; ref < steps_.size(); ++ref) {
      for (const Ref operand : steps_[ref].operands()) {
        if (steps_[operand].op < Op::constant && part_of(operand) != part_of(ref))
          kept_.try_emplace(operand, kept_.size());
      }
    }
  }

  std::string functions() const {
    u64 cost = 0;
    for (const Step& step : steps_) cost += cost_of(step);
    const bool inlined = cost * (kernel_.keyed ? 20 : 2) <= most_inlined_cost;
    const u32 last = part_of(static_cast<Ref>(steps_.size() - 1));
    if (last == 0) return function(inlined, "transfer", "", body_of(0));

    std::string parts;
    std::string calls = fmt::format("    i64 kept[{}];\n", kept_.size() + 1);
    for (u32 part = 0; part <= last; ++part) {
      parts += function(false, fmt::format("part{}", part), ", i64* kept", body_of(part));
      calls += fmt::format("    part{}(src, edge, query, out, kept);\n", part);
    }
    return function(false, "transfer", "", calls) + parts;
  }

 private:
  static u32 part_of(Ref ref) { return ref / 256; }

  static std::string function(bool inlined, std::string_view name, std::string_view more,
                              std::string_view body) {
    return fmt::format(
        "  {}static void {}(const i64* src, const i64* edge, const i64* query, i64* out{}) {{\n{}  "
        "}}\n",
        inlined ? "" : "__noinline__ ", name, more, body);
  }

  std::string name_of(Ref ref, u32 part) const {
    const Step& step = steps_[ref];
    if (step.op < Op::constant) {
      return part_of(ref) == part ? fmt::format("v{}", ref)
                                  : fmt::format("kept[{}]", kept_.at(ref));
    }
    if (step.op == Op::constant) {
      return magnitude(step.word) < 1 << 20
                 ? std::to_string(step.word)
                 : fmt::format("i64({:#x}UL)", static_cast<u64>(step.word));
    }
    if (step.word < kernel_.edge_input(0)) return fmt::format("src[{}]", step.word);
    if (step.word < kernel_.query_input(0))
      return fmt::format("edge[{}]", step.word - kernel_.edge_input(0));
    return fmt::format("query[{}]", step.word - kernel_.query_input(0));
  }

  std::string body_of(u32 part) const {
    std::string body;
    for (Ref ref = 0; ref < steps_.size(); ++ref) {
      const Step& step = steps_[ref];
      if (part_of(ref) != part || step.op >= Op::constant) continue;
      std::string operands;
      for (const Ref operand : step.operands())
        operands += (operands.empty() ? "" : ", ") + name_of(operand, part);
      body +=
          fmt::format("    const i64 v{} = rules::op::{}({});\n", ref, spelling(step.op), operands);
    }
    for (const auto& [ref, place] : kept_) {
      if (part_of(ref) == part) body += fmt::format("    kept[{}] = v{};\n", place, ref);
    }
    const std::vector<Ref>& outputs = kernel_.code.outputs;
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      if (part_of(outputs[at]) == part)
        body += fmt::format("    out[{}] = {};\n", at, name_of(outputs[at], part));
    }
    return body;
  }

  const Kernel& kernel_;
  std::span<const Step> steps_;
  /// The place in the array of each value that a later function reads.
  std::map<Ref, std::size_t> kept_;
};

}  // namespace

std::string generate_cuda(const Kernel& kernel) {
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
{}}};
)",
                     kernel.real, kernel.inverted, kernel.keyed, kernel.state_count(),
                     states_joined_by(CellJoin::any), states_joined_by(CellJoin::flat),
                     kernel.edge_words, kernel.in_table, kernel.two_way, kernel.query_words,
                     may_fault, Printer(kernel).functions());
}

}  // namespace kleene::rules
