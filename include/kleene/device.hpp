#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kleene {

enum class DeviceKind { cpu, cuda };

struct DeviceInfo {
  DeviceKind kind = DeviceKind::cpu;
  int ordinal = 0;
  std::string name{};
  /// The vector extension in use, such as "avx2", or the compute capability, such as "sm_90".
  std::string architecture{};
  std::uint64_t memory_bytes = 0;
  /// Threads of a CPU, multiprocessors of a GPU.
  unsigned processors = 0;
  bool grid_barrier = true;
  /// A display watchdog kills long kernels.
  bool watchdog = false;
};

/// Memory that this process could take now without swapping or passing its cgroup's limit.
std::uint64_t free_host_bytes();

/// "8G", "1.5GiB" or "4096", in powers of 1024. Nothing, unless the text is a size above zero.
std::optional<std::uint64_t> parse_memory_size(std::string_view text);

}  // namespace kleene
