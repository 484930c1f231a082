#pragma once

#include "kleene/device.hpp"

namespace kleene::cpu {

DeviceInfo describe_host(unsigned threads);

}  // namespace kleene::cpu
