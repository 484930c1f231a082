#include "engine/device.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/cancel.hpp"
#include "engine/history.hpp"
#include "graph/graph_data.hpp"
#include "graph/layout_cache.hpp"

namespace kleene {
namespace {

/// A sink that takes this long over one call may be waiting for the thread that waits for it.
constexpr std::chrono::milliseconds stall_time{100};

/// Used under the device's lock. Leaving the line wakes whoever is next.
class PlaceInLine {
 public:
  PlaceInLine(std::list<std::thread::id>& line, std::condition_variable& moved)
      : line_(line), moved_(moved), place_(line.end()) {}
  PlaceInLine(const PlaceInLine&) = delete;
  PlaceInLine& operator=(const PlaceInLine&) = delete;
  ~PlaceInLine() {
    if (place_ == line_.end()) return;
    line_.erase(place_);
    moved_.notify_all();
  }

  void take(std::thread::id thread) {
    if (place_ == line_.end()) place_ = line_.insert(line_.end(), thread);
  }

 private:
  std::list<std::thread::id>& line_;
  std::condition_variable& moved_;
  std::list<std::thread::id>::iterator place_;
};

}  // namespace

Device::Device(Opener open, u64 memory_limit, unsigned threads)
    : open_(std::move(open)),
      memory_limit_(memory_limit != 0 ? memory_limit : std::numeric_limits<u64>::max()),
      threads_(threads),
      info_(workers_.emplace_back(open_()).residency.backend().info()),
      name_(info_.kind == DeviceKind::cpu ? "cpu" : "cuda:" + std::to_string(info_.ordinal)),
      evidence_(info_) {}

Device::Worker& Device::next_worker(std::unique_lock<std::mutex>& lock, const Control* control) {
  const std::thread::id self = std::this_thread::get_id();
  const auto sink_turns = [&] {
    u64 turns = 0;
    for (const Worker& worker : workers_) turns += worker.sink_turns;
    return turns;
  };
  PlaceInLine place(waiting_, released_);
  // A thread that holds a worker already may be the one that all the others wait for.
  const bool nested = std::ranges::find(workers_, self, &Worker::holder) != workers_.end();
  for (bool stalled = false;;) {
    if (nested || waiting_.empty() || waiting_.front() == self) {
      const auto idle = std::ranges::find(workers_, std::thread::id{}, &Worker::holder);
      if (idle != workers_.end()) return *idle;
      const bool none_can_finish = std::ranges::all_of(workers_, [&](const Worker& worker) {
        return worker.holder == self || (stalled && worker.sink_turns % 2 == 1);
      });
      if (none_can_finish) return workers_.emplace_back(open_());
    }
    throw_if_cancelled(control);
    place.take(self);
    const u64 before = sink_turns();
    stalled =
        released_.wait_for(lock, stall_time) == std::cv_status::timeout && sink_turns() == before;
  }
}

Lease Device::lease(const Control* control) {
  std::unique_lock lock(mutex_);
  Worker& worker = next_worker(lock, control);
  worker.holder = std::this_thread::get_id();
  u64 limit = memory_limit_;
  for (const Worker& other : workers_) {
    if (&other != &worker) limit -= std::min<u64>(limit, other.held_bytes);
  }
  return {*this, worker, limit};
}

void Device::release(Worker& worker) {
  const std::lock_guard lock(mutex_);
  worker.residency.drop_dead_graphs();
  worker.held_bytes = worker.residency.held_bytes();
  worker.holder = {};
  // A sink that threw left it odd.
  worker.sink_turns = 0;
  const auto idle = [](const Worker& each) { return each.holder == std::thread::id{}; };
  if (std::ranges::all_of(workers_, idle)) workers_.erase(++workers_.begin(), workers_.end());
  released_.notify_all();
}

void Device::drop_dead_graphs() {
  const std::lock_guard lock(mutex_);
  // A busy worker does it when it is released.
  for (Worker& worker : workers_) {
    if (worker.holder == std::thread::id{}) worker.residency.drop_dead_graphs();
  }
}

Lease::Lease(Device& device, Device::Worker& worker, u64 limit)
    : device_(device), worker_(&worker), limit_(limit) {}

Lease::Lease(Lease&& other) noexcept
    : device_(other.device_),
      worker_(std::exchange(other.worker_, nullptr)),
      limit_(other.limit_) {}

Lease::~Lease() {
  if (worker_ != nullptr) device_.release(*worker_);
}

u64 Lease::budget(const Graph& graph) const {
  // A sixteenth stays free, for the driver and for whatever else the process does.
  const u64 capacity = residency().capacity(graph);
  return std::min(limit_, capacity - capacity / 16);
}

ResidentEntry& Lease::admit(const Graph& graph, const Claim& claim, Report& report) {
  const GraphData& data = *graph.data();
  ResidentEntry* held = residency().find(graph, claim.layout);
  std::shared_ptr<const Layout> layout;
  // Taken first, since its arrays may belong to a layout that is about to be evicted.
  if (held == nullptr && is_prepared(data, claim.layout)) layout = layout_of(data, claim.layout, 1);
  residency().make_room(graph, claim, budget(graph));
  if (held == nullptr) {
    const Stopwatch building;
    if (!layout) layout = layout_of(data, claim.layout, device_.threads_);
    report.prepare_ms += building.ms();
    data.derived.get<GraphHistory>().note_resident(device_.shared_from_this());
    held = &residency().upload(graph, std::move(layout), claim.graph_bytes, report.telemetry);
  }
  worker_->held_bytes = residency().held_bytes();
  report.planned_bytes = std::max<u64>(report.planned_bytes, worker_->held_bytes);
  return *held;
}

}  // namespace kleene
