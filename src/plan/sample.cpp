#include "kleene/plan/sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kleene {
namespace {

constexpr std::uint32_t whole_basis_points = 10000;

bool is_duration(double ns) { return std::isfinite(ns) && ns >= 0; }

}  // namespace

std::uint32_t useful_basis_points(const Telemetry& telemetry) {
  if (telemetry.scheduled_slots == 0) return 0;
  const __uint128_t useful = std::min(telemetry.useful_slots, telemetry.scheduled_slots);
  return static_cast<std::uint32_t>(useful * whole_basis_points / telemetry.scheduled_slots);
}

DispatchSample sample_of(const Telemetry& telemetry, double elapsed_ns) {
  return {.cost_ns = elapsed_ns,
          .density = static_cast<double>(useful_basis_points(telemetry)) / whole_basis_points,
          .readback_bytes = telemetry.readback_bytes};
}

void require_sound(const DispatchSample& sample, std::size_t index) {
  if (!is_duration(sample.cost_ns)) {
    throw PlanError(Refusal::bad_sample,
                    fmt::format("sample {} costs {} ns; a cost is finite and not negative", index,
                                sample.cost_ns));
  }
  if (std::isnan(sample.density) || sample.density < 0 || sample.density > 1) {
    throw PlanError(
        Refusal::bad_sample,
        fmt::format("sample {} has density {}; a density is from 0 to 1", index, sample.density));
  }
}

double overhead_share(const DispatchSample& sample, double overhead_ns) {
  if (!is_duration(overhead_ns)) {
    throw PlanError(Refusal::bad_overhead,
                    fmt::format("the launch overhead is {} ns; it must be finite and not negative",
                                overhead_ns));
  }
  return overhead_ns == 0 ? 0 : overhead_ns / std::max(sample.cost_ns, overhead_ns);
}

}  // namespace kleene
