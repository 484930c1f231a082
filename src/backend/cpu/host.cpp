#include "backend/cpu/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "backend/cpu/vector_isa.hpp"
#include "portable/types.hpp"

namespace kleene::cpu {
namespace {

/// The rest of the first line of a system file that starts with `name`; empty if there is none.
std::string system_field(const char* path, std::string_view name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(name)) continue;
    return line.substr(std::min(line.find_first_not_of(" \t:", name.size()), line.size()));
  }
  return {};
}

u64 system_number(const char* path, std::string_view name = "") {
  return std::strtoull(system_field(path, name).c_str(), nullptr, 10);
}

u64 physical_bytes() { return static_cast<u64>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)); }

}  // namespace

#ifdef __x86_64__
const bool has_avx2 = [] {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}();

const char* vector_extension() { return has_avx2 ? "avx2" : "sse2"; }
#else
const char* vector_extension() { return "baseline"; }
#endif

DeviceInfo describe_host(unsigned threads) {
  static const std::string model = system_field("/proc/cpuinfo", "model name");
  static const u64 cache_kib = system_number("/sys/devices/system/cpu/cpu0/cache/index3/size");
  return {.name = model.empty() ? "CPU" : model,
          .architecture = vector_extension(),
          .memory_bytes = physical_bytes(),
          .cache_bytes = cache_kib != 0 ? cache_kib * 1024 : u64{8} << 20,
          .processors = threads};
}

}  // namespace kleene::cpu

std::uint64_t kleene::free_host_bytes() {
  using namespace cpu;
  const u64 available_kib = system_number("/proc/meminfo", "MemAvailable");
  const u64 free = available_kib != 0 ? available_kib * 1024 : physical_bytes();
  const u64 limit = system_number("/sys/fs/cgroup/memory.max");
  if (limit == 0) return free;
  // The group's file cache gives way, so only its anonymous memory counts against the limit.
  return std::min(free,
                  limit - std::min(limit, system_number("/sys/fs/cgroup/memory.stat", "anon ")));
}
