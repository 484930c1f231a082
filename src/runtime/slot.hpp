// What one call in flight needs: buffers, a stream, an event, and the graphs made for them.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runtime/gpu.hpp"
#include "runtime/result_cache.hpp"
#include "runtime/work.hpp"

namespace kleene::runtime {

/// Used by one thread at a time. Its storage keeps its capacity, so a warm call allocates nothing.
class Slot {
 public:
  explicit Slot(const Gpu& gpu);

  /// If it throws, nothing of the call is still running.
  void start(const KernelCall& call, Telemetry& telemetry);
  /// Has the outputs stored in `cache` once a wait has seen the call succeed.
  void store_on_success(ResultCache& cache, const CacheKey& key);
  std::span<const Bytes> wait(Telemetry& telemetry, const std::function<void()>& poll);
  /// Lets the call finish, and gives large buffers back to the pools.
  void reset() noexcept;

 private:
  struct PendingEntry {
    PendingEntry(ResultCache& target, const CacheKey& key)
        : cache(target),
          inputs(key.inputs),
          residents(key.residents.begin(), key.residents.end()) {}

    ResultCache& cache;
    Snapshot inputs;
    std::vector<Identity> residents;
  };

  Work lay_out(const KernelCall& call);

  const Gpu& gpu_;
  cu::Stream stream_;
  Event done_;
  bool in_flight_ = false;
  bool ordered_ = false;
  /// The copied inputs, the copied outputs, then all that is mapped.
  Buffer host_;
  /// The copied inputs and outputs, at the same offsets.
  Buffer device_;
  std::vector<std::byte> arguments_;
  std::vector<void*> parameters_;
  std::vector<Bytes> outputs_;
  Recordings recordings_;
  std::optional<PendingEntry> pending_;
};

}  // namespace kleene::runtime
