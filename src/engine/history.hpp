// What earlier batches have shown about a graph. It is kept with the graph, and dies with it.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "kleene/device.hpp"
#include "kleene/plan/sample.hpp"
#include "plan/launch_plan.hpp"

namespace kleene {

class Device;

/// The last few batches of one kind, oldest first.
struct RecentBatches {
  static constexpr std::size_t capacity = 4;
  std::size_t count = 0;
  /// Each as a whole, and as a typical round of it.
  std::array<DispatchSample, capacity> launches{};
  std::array<DispatchSample, capacity> rounds{};
  std::optional<Topology> topology{};
};

/// Thread-safe.
class GraphHistory {
 public:
  struct Totals {
    /// The estimated time of all batches so far, by `DeviceKind`.
    std::array<double, 2> work_ns{};
    /// The time that a GPU would have saved, had it been ready.
    double regret_ns = 0;
    ValueKind least_values = ValueKind::narrow16;

    double work_on(DeviceKind device) const { return work_ns[static_cast<std::size_t>(device)]; }
  };

  GraphHistory() = default;
  GraphHistory(const GraphHistory&) = delete;
  GraphHistory& operator=(const GraphHistory&) = delete;
  /// Has each device let the graph go.
  ~GraphHistory();

  Totals totals() const;
  RecentBatches recent(DeviceKind device, Shape shape, ValueKind values) const;

  void note_batch(DeviceKind device, const LaunchPlan& plan, Topology topology, double estimated_ns,
                  const DispatchSample& launch, const DispatchSample& round);
  void note_regret(double ns);
  void note_overflow(ValueKind values);
  void note_resident(const std::shared_ptr<Device>& device);

 private:
  static std::size_t kind_of(DeviceKind device, Shape shape, ValueKind values);

  mutable std::mutex mutex_;
  Totals totals_;
  /// By device, shape, and bits or values.
  std::array<RecentBatches, std::size_t{2} * 3 * 2> recent_{};
  std::vector<std::weak_ptr<Device>> devices_;
};

}  // namespace kleene
