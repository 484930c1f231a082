// The part of the CUDA driver API that Kleene calls, declared here so that building needs no
// toolkit. Device addresses are written as pointers, which the ABI passes alike.
#pragma once

#include <cstddef>
#include <string_view>

#include "runtime/shared_library.hpp"

namespace kleene::runtime {

namespace cu {

using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Graph = struct OpaqueGraph*;
using Node = struct OpaqueNode*;
using Executable = struct OpaqueExecutable*;

enum class Status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_image = 200,
  invalid_ptx = 218,
  not_found = 500,
  not_ready = 600,
  out_of_resources = 701,
  grid_too_large = 720,
};

enum class DeviceAttribute : int {
  multiprocessors = 16,
  watchdog = 17,
  major = 75,
  minor = 76,
  cooperative_launch = 95,
  max_shared_bytes = 97,
};

enum class FunctionAttribute : int { static_shared_bytes = 1, max_dynamic_shared_bytes = 8 };
enum class JitOption : int { error_log = 5, error_log_size = 6 };
enum class NodeAttribute : int { cooperative = 2 };
enum class MemoryType : int { host = 1, device = 2 };

inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_without_timing = 2;
inline constexpr unsigned host_memory_mapped = 2;

struct KernelNode {
  Function function;
  unsigned grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes;
  void** parameters;
  void *extra = nullptr, *kernel = nullptr, *context = nullptr;
};

struct CopyEnd {
  std::size_t x = 0, y = 0, z = 0, level = 0;
  MemoryType type{};
  const void *host = nullptr, *device = nullptr, *array = nullptr, *reserved = nullptr;
  std::size_t pitch = 0, height = 1;
};

struct CopyNode {
  CopyEnd from, to;
  std::size_t width, height = 1, depth = 1;
};

struct FillNode {
  void* address = nullptr;
  std::size_t pitch = 0;
  unsigned value = 0, element_bytes = 1;
  std::size_t width = 0, height = 1;
};

struct alignas(8) NodeAttributeValue {
  int value = 0;
  char padding[60]{};
};

// clang-format off
#define KLEENE_DRIVER_SYMBOLS(X) \
  X(Status, cuInit, unsigned) \
  X(Status, cuDriverGetVersion, int*) \
  X(Status, cuGetErrorString, Status, const char**) \
  X(Status, cuDeviceGetCount, int*) \
  X(Status, cuDeviceGet, int*, int) \
  X(Status, cuDeviceGetName, char*, int, int) \
  X(Status, cuDeviceGetAttribute, int*, DeviceAttribute, int) \
  X(Status, cuDeviceTotalMem_v2, std::size_t*, int) \
  X(Status, cuDevicePrimaryCtxRetain, Context*, int) \
  X(Status, cuDevicePrimaryCtxGetState, int, unsigned*, int*) \
  X(Status, cuCtxPushCurrent_v2, Context) \
  X(Status, cuCtxPopCurrent_v2, Context*) \
  X(Status, cuMemGetInfo_v2, std::size_t*, std::size_t*) \
  X(Status, cuMemAlloc_v2, void**, std::size_t) \
  X(Status, cuMemFree_v2, void*) \
  X(Status, cuMemHostAlloc, void**, std::size_t, unsigned) \
  X(Status, cuMemFreeHost, void*) \
  X(Status, cuMemcpyAsync, void*, const void*, std::size_t, Stream) \
  X(Status, cuMemsetD8Async, void*, unsigned char, std::size_t, Stream) \
  X(Status, cuStreamCreate, Stream*, unsigned) \
  X(Status, cuStreamSynchronize, Stream) \
  X(Status, cuEventCreate, Event*, unsigned) \
  X(Status, cuEventRecord, Event, Stream) \
  X(Status, cuEventQuery, Event) \
  X(Status, cuEventSynchronize, Event) \
  X(Status, cuEventDestroy_v2, Event) \
  X(Status, cuModuleLoadDataEx, Module*, const void*, unsigned, JitOption*, void**) \
  X(Status, cuModuleGetFunction, Function*, Module, const char*) \
  X(Status, cuModuleUnload, Module) \
  X(Status, cuFuncGetAttribute, int*, FunctionAttribute, Function) \
  X(Status, cuFuncSetAttribute, Function, FunctionAttribute, int) \
  X(Status, cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, Function, int, std::size_t) \
  X(Status, cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, Stream, void**, void**) \
  X(Status, cuLaunchCooperativeKernel, Function, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, Stream, void**) \
  X(Status, cuGraphCreate, Graph*, unsigned) \
  X(Status, cuGraphAddKernelNode_v2, Node*, Graph, const Node*, std::size_t, const KernelNode*) \
  X(Status, cuGraphAddMemcpyNode, Node*, Graph, const Node*, std::size_t, const CopyNode*, Context) \
  X(Status, cuGraphAddMemsetNode, Node*, Graph, const Node*, std::size_t, const FillNode*, Context) \
  X(Status, cuGraphKernelNodeSetAttribute, Node, NodeAttribute, const NodeAttributeValue*) \
  X(Status, cuGraphInstantiateWithFlags, Executable*, Graph, unsigned long long) \
  X(Status, cuGraphExecKernelNodeSetParams_v2, Executable, Node, const KernelNode*) \
  X(Status, cuGraphLaunch, Executable, Stream) \
  X(Status, cuGraphExecDestroy, Executable) \
  X(Status, cuGraphDestroy, Graph)
// clang-format on

struct Driver {
  KLEENE_DRIVER_SYMBOLS(KLEENE_DECLARE_SYMBOL)
  /// Null before CUDA 12.4.
  Status (*cuFuncGetParamInfo)(Function, std::size_t, std::size_t*, std::size_t*) = nullptr;
};

}  // namespace cu

inline constexpr const char* driver_library = "libcuda.so.1";

/// Loaded but perhaps not started. Null if it is missing or too old, and in a forked child.
const cu::Driver* installed_driver();

/// Loaded and started. Throws a `DeviceError` that says why it cannot be.
const cu::Driver& driver();

/// This process was forked after the driver had started, and so must never call it: its locks may
/// be held by threads that no longer exist. The same goes for the runtime's own locks.
bool forked();

/// Throws `MemoryError` or `DeviceError`: "cannot `action`: reason".
[[noreturn]] void fail(cu::Status status, std::string_view action);

inline void check(cu::Status status, std::string_view action) {
  if (status != cu::Status::success) fail(status, action);
}

}  // namespace kleene::runtime
