// Shares one device between threads, a batch at a time.
//
// A large answer streams to its sink straight from the device, which stays taken meanwhile. If that
// sink calls the engine, or waits for a thread that does, the caller gets a second back end with
// what is left of the budget, so that nothing deadlocks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "engine/evidence.hpp"
#include "engine/residency.hpp"
#include "kleene/report.hpp"

namespace kleene {

class Lease;

class Device : public std::enable_shared_from_this<Device> {
 public:
  using Opener = std::function<std::unique_ptr<Backend>()>;

  /// With a `memory_limit` of 0, most of what is available. `threads` build the layouts.
  Device(Opener open, u64 memory_limit, unsigned threads);

  const DeviceInfo& info() const { return info_; }
  /// "cpu" or "cuda:N".
  const std::string& name() const { return name_; }
  Evidence& evidence() { return evidence_; }
  /// Of the host.
  unsigned threads() const { return threads_; }

  /// Waits for its turn.
  Lease lease(const Control* control);
  void drop_dead_graphs();

 private:
  friend class Lease;

  struct Worker {
    explicit Worker(std::unique_ptr<Backend> backend) : residency(std::move(backend)) {}

    Residency residency;
    /// Nobody, while it is idle.
    std::thread::id holder{};
    std::atomic<u64> held_bytes{0};
    /// Odd while the holder is inside its sink.
    std::atomic<u64> sink_turns{0};
  };

  Worker& next_worker(std::unique_lock<std::mutex>& lock, const Control* control);
  void release(Worker& worker);

  Opener open_;
  u64 memory_limit_;
  unsigned threads_;
  std::mutex mutex_;
  std::condition_variable released_;
  /// All but the first go once all are idle.
  std::list<Worker> workers_;
  /// In order of arrival, so that a long run cannot take batch after batch ahead of the others.
  std::list<std::thread::id> waiting_;
  DeviceInfo info_;
  std::string name_;
  Evidence evidence_;
};

/// The sole use of one back end.
class Lease {
 public:
  Lease(Device& device, Device::Worker& worker, u64 limit);
  Lease(Lease&& other) noexcept;
  Lease& operator=(Lease&&) = delete;
  ~Lease();

  Device& device() const { return device_; }
  Residency& residency() const { return worker_->residency; }
  Backend& backend() const { return residency().backend(); }
  /// For work on this graph, the graph included.
  u64 budget(const Graph& graph) const;

  /// Makes room for the claim, and builds and uploads its layout unless that is resident.
  ResidentEntry& admit(const Graph& graph, const Claim& claim, Report& report);

  /// Runs the user's code, which may call the engine or block.
  template <class Code>
  void while_in_sink(Code code) {
    ++worker_->sink_turns;
    code();
    ++worker_->sink_turns;
  }

 private:
  Device& device_;
  Device::Worker* worker_;
  u64 limit_;
};

}  // namespace kleene
