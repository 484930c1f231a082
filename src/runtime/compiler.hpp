// CUDA C++ to machine code, with the embedded device headers on the include path. Needs no GPU.
#pragma once

#include <string>
#include <string_view>

#include "kleene/pipeline.hpp"
#include "kleene/telemetry.hpp"

namespace kleene::runtime {

/// The cubin for an architecture such as "sm_90", from the kernel cache if it is there. Throws
/// `InputError` with the compiler's log, or `DeviceError` if there is no NVRTC that will do.
std::string compile_to_cubin(const KernelSource& source, std::string_view architecture,
                             Telemetry& telemetry);

}  // namespace kleene::runtime
