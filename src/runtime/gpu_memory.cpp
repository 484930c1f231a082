#include "kleene/gpu_memory.hpp"

#include "runtime/context.hpp"
#include "runtime/gpu.hpp"

namespace kleene {

std::uintptr_t gpu_stream(int ordinal) {
  return reinterpret_cast<std::uintptr_t>(runtime::Context::of(ordinal).ordered_stream());
}

void copy_from_gpu(int ordinal, const void* device, std::span<std::byte> host) {
  Telemetry uncounted;
  runtime::Gpu(ordinal).download(host, device, uncounted);
}

}  // namespace kleene
