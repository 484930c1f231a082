#include "engine/invocation.hpp"

#include <algorithm>

namespace kleene {

Invocation::Invocation(Engine::State& state, Control* control)
    : engine_(state), control_(control), decisions_(std::make_shared<Decisions>()) {
  const Device* asked = state.devices.asked();
  report_.device = (asked != nullptr ? asked : state.devices.cpu())->name();
}

Device& Invocation::use(const DeviceChoice& choice) {
  report_.device = choice.device->name();
  decisions_->device = choice.device->info();
  decisions_->choice = choice;
  decisions_->choice.device = nullptr;
  return *choice.device;
}

void Invocation::note_memory(u64 bytes) {
  report_.planned_bytes = std::max(report_.planned_bytes, bytes);
  report_.telemetry.peak_bytes = std::max(report_.telemetry.peak_bytes, bytes);
}

Report Invocation::finish() && {
  const Telemetry& telemetry = report_.telemetry;
  const double other_ms = report_.prepare_ms + telemetry.compile_ms + telemetry.upload_ms;
  report_.solve_ms = std::max(stopwatch_.ms() - other_ms, 0.0);
  report_.decisions = std::move(decisions_);
  return std::move(report_);
}

}  // namespace kleene
