#pragma once

#include <cstdint>
#include <string>

namespace kleene {

enum class DeviceKind { cpu, cuda };

struct DeviceInfo {
  DeviceKind kind = DeviceKind::cpu;
  int ordinal = 0;
  std::string name{};
  /// The vector extension in use, such as "avx2", or the compute capability, such as "sm_90".
  std::string architecture{};
  std::uint64_t memory_bytes = 0;
  /// The last-level cache.
  std::uint64_t cache_bytes = 0;
  /// Threads of a CPU, multiprocessors of a GPU.
  unsigned processors = 0;
  bool grid_barrier = true;
  /// A display watchdog kills long kernels.
  bool watchdog = false;
};

}  // namespace kleene
