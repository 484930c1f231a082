// What the system says about this machine. `free_host_bytes` is public, in kleene/device.hpp.
#pragma once

#include <cstdint>
#include <string>

#include "kleene/device.hpp"

namespace kleene {

DeviceInfo describe_host(unsigned threads);

/// The machine's memory, or its cgroup's limit if that is less. Read once.
std::uint64_t total_host_bytes();

/// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace kleene
