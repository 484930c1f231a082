#include "engine/history.hpp"

#include <algorithm>

#include "engine/device.hpp"

namespace kleene {

GraphHistory::~GraphHistory() {
  for (const auto& weak : devices_) {
    if (const auto device = weak.lock()) device->drop_dead_graphs();
  }
}

std::size_t GraphHistory::kind_of(DeviceKind device, Shape shape, ValueKind values) {
  const std::size_t form = static_cast<std::size_t>(device) * 3 + static_cast<std::size_t>(shape);
  return form * 2 + (values == ValueKind::bit ? 0 : 1);
}

GraphHistory::Totals GraphHistory::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

RecentBatches GraphHistory::recent(DeviceKind device, Shape shape, ValueKind values) const {
  const std::lock_guard lock(mutex_);
  return recent_[kind_of(device, shape, values)];
}

void GraphHistory::note_batch(DeviceKind device, const LaunchPlan& plan, Topology topology,
                              double estimated_ns, const DispatchSample& launch,
                              const DispatchSample& round) {
  const std::lock_guard lock(mutex_);
  totals_.work_ns[static_cast<std::size_t>(device)] += estimated_ns;
  RecentBatches& recent = recent_[kind_of(device, plan.shape, plan.values)];
  if (recent.count == RecentBatches::capacity) {
    std::shift_left(recent.launches.begin(), recent.launches.end(), 1);
    std::shift_left(recent.rounds.begin(), recent.rounds.end(), 1);
    --recent.count;
  }
  recent.launches[recent.count] = launch;
  recent.rounds[recent.count++] = round;
  recent.topology = topology;
}

void GraphHistory::note_regret(double ns) {
  const std::lock_guard lock(mutex_);
  totals_.regret_ns += ns;
}

void GraphHistory::note_overflow(ValueKind values) {
  const ValueKind wider = values == ValueKind::narrow16 ? ValueKind::narrow32 : ValueKind::wide;
  const std::lock_guard lock(mutex_);
  totals_.least_values = std::max(totals_.least_values, wider);
}

void GraphHistory::note_resident(const std::shared_ptr<Device>& device) {
  const std::lock_guard lock(mutex_);
  std::erase_if(devices_, [&](const std::weak_ptr<Device>& known) {
    return known.expired() || !(known.owner_before(device) || device.owner_before(known));
  });
  devices_.push_back(device);
}

}  // namespace kleene
