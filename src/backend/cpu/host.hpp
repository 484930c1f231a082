#pragma once

#include "kleene/device.hpp"
#include "portable/types.hpp"

namespace kleene::cpu {

DeviceInfo describe_host(unsigned threads);

/// Memory that this process could take now without swapping or passing its cgroup's limit.
u64 free_host_bytes();

}  // namespace kleene::cpu
