// Finds, opens and calls NVIDIA's run-time compiler.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kleene/pipeline.hpp"

namespace kleene::runtime {

struct NvrtcFile {
  std::string path;
  /// Tells one build of the compiler from another without loading its hundred megabytes.
  std::string fingerprint;
};

/// The library that was named, or else one whose code the installed driver and the architecture
/// can run. Throws a `DeviceError` that says how to get one.
NvrtcFile find_nvrtc(std::string_view architecture);

enum class Emit { cubin, ptx };

/// Throws `InputError` with the log if the source does not compile.
std::string run_nvrtc(const NvrtcFile& file, const KernelSource& source,
                      std::span<const std::string> options, Emit emit);

}  // namespace kleene::runtime
