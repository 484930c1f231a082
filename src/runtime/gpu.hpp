// One user's share of a GPU: its own memory pools on the process's context.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "kleene/device.hpp"
#include "kleene/pipeline.hpp"
#include "kleene/telemetry.hpp"
#include "runtime/memory_pool.hpp"

namespace kleene::runtime {

/// Thread-safe. Transfers take their turn among the device's ordered calls.
class Gpu {
 public:
  /// Throws a `DeviceError` that says what is missing.
  explicit Gpu(int ordinal);

  const DeviceInfo& info() const;
  const Context& context() const { return context_; }
  /// The most shared memory that one block may have, static and dynamic together.
  unsigned shared_bytes_per_block() const;
  /// What the driver has left for all processes. Costs about as much as a launch.
  std::size_t free_bytes() const;

  MemoryPool& device_memory() const { return *device_memory_; }
  MemoryPool& pinned_memory() const { return *pinned_memory_; }

  /// From any host memory. Waits for the copy.
  void upload(void* device, Bytes host, Telemetry& telemetry) const;
  /// Waits for the copy.
  void download(std::span<std::byte> host, const void* device, Telemetry& telemetry) const;
  /// Does not wait; later ordered calls see it.
  void fill(void* device, unsigned char value, std::size_t bytes) const;

 private:
  void upload_in_chunks(std::byte* device, Bytes host) const;

  const Context& context_;
  std::shared_ptr<MemoryPool> device_memory_;
  std::shared_ptr<MemoryPool> pinned_memory_;
};

}  // namespace kleene::runtime
