#include "engine/placement.hpp"

#include <algorithm>
#include <cmath>

#include "language/rules/kernel.hpp"

namespace kleene {

DeviceChoice Placement::choose(const Schedule& schedule, u64 query_count) {
  DeviceCosts costs;
  if (const rules::Kernel* kernel = queries_.kernel()) costs.generated = kernel->cuda;
  if (devices_.asked() != nullptr) return devices_.choose(costs, call_.report());
  if (gpu_too_small_) return {devices_.cpu(), "the GPU has too little memory"};
  const GraphHistory::Totals totals = history_.totals();
  const Overrides& forced = queries_.request().overrides;
  if (!earlier_regret_ns_) earlier_regret_ns_ = long_run_ ? HUGE_VAL : totals.regret_ns;
  costs.regret_ns = *earlier_regret_ns_;
  double gathered = 0;
  for (const auto& [traversal, demand] : schedule.demands()) {
    const Search search = search_of(queries_, demand, totals);
    const auto estimate = [&](DeviceKind kind, unsigned processors) {
      return choose_strategy(search, kind, processors, forced.shape, forced.topology).total_ns;
    };
    costs.cpu_ns += estimate(DeviceKind::cpu, devices_.cpu()->info().processors);
    costs.gpu_ns += estimate(DeviceKind::cuda, devices_.gpu_processors());
    gathered += static_cast<double>(demand.query_count);
    if (totals.work_on(DeviceKind::cuda) > 0) continue;
    costs.upload_bytes =
        graph_bytes(search.profile.node_count, sizeof(EdgeIndex), search.arc_count, sizeof(NodeId));
  }
  chosen_at_ns_ = cpu_measured_ns_;
  gpu_query_ns_ = costs.gpu_ns / gathered;
  const double scale = static_cast<double>(query_count) / gathered;
  // The estimates are for the built-ins, and interpreted rules take two to five times as long.
  const double expected = costs.generated.empty() ? 1 : 3;
  costs.cpu_ns *= scale * (cpu_estimated_ns_ > 0 ? cpu_measured_ns_ / cpu_estimated_ns_ : expected);
  costs.gpu_ns *= scale;
  return devices_.choose(costs, call_.report());
}

bool Placement::outgrows_cpu(const Schedule& schedule, u64 query_count) {
  // A choice estimates every traversal, and must stay a small part of the time between two.
  constexpr double ns_per_traversal = 20e3;
  const double pause_ns = ns_per_traversal * static_cast<double>(schedule.demands().size());
  return cpu_measured_ns_ - chosen_at_ns_ >= pause_ns &&
         choose(schedule, query_count).device != devices_.cpu();
}

u64 Placement::budget(const Lease& lease) const {
  const u64 budget = lease.budget(queries_.graph());
  return std::min(budget, cap_.value_or(budget));
}

void Placement::note_batch(const Device& device, u64 query_count, double estimated_ns, double ns) {
  if (&device != devices_.cpu()) return;
  cpu_estimated_ns_ += estimated_ns;
  cpu_measured_ns_ += ns;
  history_.note_regret(std::max(ns - gpu_query_ns_ * static_cast<double>(query_count), 0.0));
}

bool Placement::can_leave(const Lease& lease) const {
  return devices_.asked() == nullptr && &lease.device() != devices_.cpu();
}

void Placement::recover(const MemoryError& error, Lease& lease, std::optional<u64> batch_bytes) {
  if (batch_bytes) {
    // The first failure may be the fault of other graphs; later ones are the batch's own.
    if (failure_) cap_ = *batch_bytes - *batch_bytes / 4 - 1;
    failure_ = std::current_exception();
    lease.residency().drop_all();
  } else if (can_leave(lease)) {
    gpu_too_small_ = true;
    cap_.reset();
    failure_ = nullptr;
  } else {
    std::rethrow_exception(cap_ ? failure_ : std::current_exception());
  }
  note(error);
}

void Placement::note(const Error& error) {
  call_.decisions().notes.push_back(std::string("planned again after: ") + error.what());
}

}  // namespace kleene
