#include "kleene/plan/fusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kleene {
namespace {

// They sum to 1. The overhead weighs most, since it is what fusing removes.
constexpr double overhead_weight = 0.6;
constexpr double cost_weight = 0.15;
constexpr double readback_weight = 0.15;
constexpr double density_weight = 0.1;

double relative(double part, double largest) { return largest > 0 ? part / largest : 0; }

}  // namespace

void fusion_pressure(std::span<const DispatchSample> samples, const FusionRelaxation& relaxation,
                     std::vector<double>& pressures) {
  if (relaxation.steps == 0) {
    throw PlanError(Refusal::no_steps, "fusion pressure was given 0 steps; allow at least one");
  }
  if (std::isnan(relaxation.step_size) || relaxation.step_size <= 0 || relaxation.step_size > 1) {
    throw PlanError(
        Refusal::bad_step_size,
        fmt::format("the step size is {}; it must be above 0 and at most 1", relaxation.step_size));
  }
  DispatchSample largest;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    require_sound(samples[index], index);
    largest.cost_ns = std::max(largest.cost_ns, samples[index].cost_ns);
    largest.readback_bytes = std::max(largest.readback_bytes, samples[index].readback_bytes);
  }
  // Refuses a bad overhead even where there are no samples.
  overhead_share(largest, relaxation.overhead_ns);

  const double way_gone = 1 - std::pow(1 - relaxation.step_size, relaxation.steps);
  pressures.clear();
  for (const DispatchSample& sample : samples) {
    const double blend = overhead_weight * overhead_share(sample, relaxation.overhead_ns) +
                         cost_weight * relative(sample.cost_ns, largest.cost_ns) +
                         readback_weight * relative(static_cast<double>(sample.readback_bytes),
                                                    static_cast<double>(largest.readback_bytes)) +
                         density_weight * sample.density;
    pressures.push_back(std::min(blend * way_gone, 1.0));
  }
}

}  // namespace kleene
