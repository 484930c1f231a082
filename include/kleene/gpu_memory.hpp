// Reading arrays that another library, such as CuPy or PyTorch, keeps on a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kleene {

/// The CUDA stream that `copy_from_gpu` works on. Whoever produces an array makes this stream wait
/// for it, as DLPack's `stream` argument asks.
std::uintptr_t gpu_stream(int ordinal);

/// Waits for the copy.
void copy_from_gpu(int ordinal, const void* device, std::span<std::byte> host);

}  // namespace kleene
