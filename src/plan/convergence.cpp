#include "kleene/plan/convergence.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kleene {

ConvergencePlan plan_convergence(const ConvergenceDemand& demand) {
  const ConvergencePlan plan{.round_budget = demand.round_budget};
  if (demand.round_budget == 0) {
    throw PlanError(Refusal::no_rounds, "the round budget is 0; allow at least one round");
  }
  if (demand.flag_bytes != plan.flag_bytes) {
    throw PlanError(Refusal::flag_width,
                    fmt::format("the changed flag is {} bytes wide; the device's atomics need {}",
                                demand.flag_bytes, plan.flag_bytes));
  }
  if (demand.host_polls != plan.host_polls) {
    throw PlanError(Refusal::polling,
                    fmt::format("{} host polls were asked for; ask for none, since the device "
                                "detects convergence itself",
                                demand.host_polls));
  }
  return plan;
}

std::uint64_t default_round_budget(std::uint64_t value_count, bool ordered) {
  // Every round settles a value, but for those that move the window of an ordered search: it may
  // have to widen across the whole range of a double between one value and the next.
  const std::uint64_t rounds_per_value = ordered ? 4096 : 4;
  constexpr std::uint64_t most_values = std::uint64_t{1} << 48;
  return (std::min(value_count, most_values) + 16) * rounds_per_value;
}

}  // namespace kleene
