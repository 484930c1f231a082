// What GPUs there are. Nothing here creates a context or throws for want of a driver.
#pragma once

#include <vector>

#include "kleene/device.hpp"

namespace kleene::runtime {

/// Empty without a usable driver. Starts the driver, which can take 100 ms or more.
std::vector<DeviceInfo> list_gpus();

/// Whether this process, through any library, has already paid for the device's context. Never
/// loads or starts the driver.
bool context_active(int ordinal);

/// Whether there is an NVRTC to compile for this GPU with. As a rule it is not loaded to find out.
bool compiler_installed(const DeviceInfo& gpu);

}  // namespace kleene::runtime
