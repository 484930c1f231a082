// The device iterates to the fixed point by itself, and the host waits once.
#pragma once

#include <cstdint>

#include "kleene/plan/error.hpp"

namespace kleene {

struct ConvergenceDemand {
  std::uint64_t round_budget = 0;
  /// The width of the flag that says whether a round changed anything.
  std::uint32_t flag_bytes = 4;
  /// How often the host asks to look at that flag before the end.
  std::uint64_t host_polls = 0;
};

struct ConvergencePlan {
  /// A run that spends it is a `ConvergenceError`, never a partial answer.
  std::uint64_t round_budget = 0;
  std::uint32_t host_waits = 1;
  std::uint32_t flag_bytes = 4;
  std::uint32_t host_polls = 0;
};

/// Throws a `PlanError` for a budget of 0, a flag that is not 4 bytes, or any polling.
ConvergencePlan plan_convergence(const ConvergenceDemand& demand);

/// A budget that no built-in analysis spends on valid input, with this many values for a query.
/// An `ordered` search takes low values first.
std::uint64_t default_round_budget(std::uint64_t value_count, bool ordered = true);

}  // namespace kleene
