// How much each dispatch stands to gain from being fused with its neighbours.
#pragma once

#include <span>
#include <vector>

#include "kleene/plan/sample.hpp"

namespace kleene {

struct FusionRelaxation {
  /// What a launch or a barrier costs.
  double overhead_ns = 0;
  unsigned steps = 8;
  /// The part of the remaining way that each step goes: above 0, and at most 1.
  double step_size = 0.25;
};

/// Writes a value from 0 to 1 for each sample, reusing the capacity of `pressures`. Each relaxes
/// from 0 towards a blend of the sample's overhead share, its density, and its cost and readback
/// relative to the largest. Throws a `PlanError` for a bad sample or relaxation.
void fusion_pressure(std::span<const DispatchSample> samples, const FusionRelaxation& relaxation,
                     std::vector<double>& pressures);

}  // namespace kleene
