#pragma once

#include <cstdint>

#include "kleene/plan/error.hpp"
#include "kleene/telemetry.hpp"

namespace kleene {

/// What one dispatch, a launch or a round, was seen or is expected to do.
struct DispatchSample {
  double cost_ns = 0;
  /// The share of the graph that is in the frontier, from 0 to 1.
  double density = 0;
  std::uint64_t readback_bytes = 0;

  bool operator==(const DispatchSample&) const = default;
};

/// Useful over scheduled thread slots, from 0 to 10000.
std::uint32_t useful_basis_points(const Telemetry& telemetry);

/// The share of useful slots stands in for the density.
DispatchSample sample_of(const Telemetry& telemetry, double elapsed_ns);

/// Throws a `PlanError` that names `index` unless the cost and the density are in range.
void require_sound(const DispatchSample& sample, std::size_t index);

/// The part of a dispatch that its launch or barrier takes, from 0 to 1. Throws a `PlanError` for
/// an overhead that is negative or not finite.
double overhead_share(const DispatchSample& sample, double overhead_ns);

}  // namespace kleene
