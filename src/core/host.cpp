#include "core/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "core/vector_isa.hpp"

namespace kleene {
namespace {

using std::uint64_t;

/// The rest of the first line of a system file that starts with `name`; empty if there is none.
std::string system_field(const char* path, std::string_view name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(name)) continue;
    return line.substr(std::min(line.find_first_not_of(" \t:", name.size()), line.size()));
  }
  return {};
}

uint64_t system_number(const char* path, std::string_view name = "") {
  return std::strtoull(system_field(path, name).c_str(), nullptr, 10);
}

uint64_t physical_bytes() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

/// 0 if there is none.
uint64_t cgroup_limit() { return system_number("/sys/fs/cgroup/memory.max"); }

}  // namespace

DeviceInfo describe_host(unsigned threads) {
  static const std::string model = system_field("/proc/cpuinfo", "model name");
  return {.name = model.empty() ? "CPU" : model,
          .architecture = vector_extension(),
          .memory_bytes = total_host_bytes(),
          .processors = threads};
}

uint64_t total_host_bytes() {
  static const uint64_t limit = cgroup_limit();
  static const uint64_t physical = physical_bytes();
  return limit != 0 ? std::min(limit, physical) : physical;
}

uint64_t free_host_bytes() {
  const uint64_t available_kib = system_number("/proc/meminfo", "MemAvailable");
  const uint64_t free = available_kib != 0 ? available_kib * 1024 : physical_bytes();
  const uint64_t limit = cgroup_limit();
  if (limit == 0) return free;
  // The group's file cache gives way, so only its anonymous memory counts against the limit.
  return std::min(free,
                  limit - std::min(limit, system_number("/sys/fs/cgroup/memory.stat", "anon ")));
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace kleene
