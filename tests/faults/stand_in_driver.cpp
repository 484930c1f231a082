// A libcuda.so.1 with one card that runs nothing, and that breaks as $STAND_IN_FAULT says: the name
// of a call, "=", and the status that it returns. Its version is that of CUDA 12.0.
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "runtime/driver.hpp"

namespace {

using namespace kleene::runtime::cu;

Status status_of(std::string_view call) {
  const char* const fault = std::getenv("STAND_IN_FAULT");
  if (fault == nullptr || !std::string_view(fault).starts_with(call) || fault[call.size()] != '=') {
    return Status::success;
  }
  return static_cast<Status>(std::strtol(fault + call.size() + 1, nullptr, 10));
}

/// What a successful call does, where that is more than nothing.
struct Card {
  static constexpr std::size_t memory_bytes = std::size_t{1} << 30;

  static void cuDriverGetVersion(int* version) { *version = 12000; }
  static void cuGetErrorString(Status /*status*/, const char** text) {
    *text = "the driver's words";
  }
  static void cuDeviceGetCount(int* count) { *count = 1; }
  static void cuDeviceGetName(char* name, int size, int /*device*/) {
    std::strncpy(name, "Stand-in", size);
  }
  static void cuDeviceGetAttribute(int* value, DeviceAttribute attribute, int /*device*/) {
    using enum DeviceAttribute;
    *value = attribute == major              ? 9
             : attribute == multiprocessors  ? 100
             : attribute == l2_bytes         ? 50 << 20
             : attribute == max_shared_bytes ? 227 << 10
                                             : static_cast<int>(attribute == cooperative_launch);
  }
  static void cuDeviceTotalMem_v2(std::size_t* total, int /*device*/) { *total = memory_bytes; }
  static void cuDevicePrimaryCtxGetState(int /*device*/, unsigned* /*flags*/, int* active) {
    *active = 1;
  }
  static void cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
    *free = *total = memory_bytes;
  }
  static void cuMemAlloc_v2(void** address, std::size_t size) { *address = std::calloc(size, 1); }
  static void cuMemHostAlloc(void** address, std::size_t size, unsigned /*flags*/) {
    cuMemAlloc_v2(address, size);
  }
  static void cuMemFree_v2(void* address) { std::free(address); }
  static void cuMemFreeHost(void* address) { std::free(address); }
  static void cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function /*kernel*/,
                                                          int /*threads*/, std::size_t /*bytes*/) {
    *blocks = 1;
  }
};

}  // namespace

// Each symbol is resolved, as the library loads, to a lambda with the call's own parameters.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define STAND_IN(result, name, ...)                                 \
  extern "C" auto resolve_##name()->result (*)(__VA_ARGS__) {       \
    return [](auto... arguments) {                                  \
      const Status status = status_of(#name);                       \
      [&]<class Model>(Model) {                                     \
        if constexpr (requires { Model::name(arguments...); }) {    \
          if (status == Status::success) Model::name(arguments...); \
        }                                                           \
      }(Card{});                                                    \
      return status;                                                \
    };                                                              \
  }                                                                 \
  extern "C" result name(__VA_ARGS__) __attribute__((ifunc("resolve_" #name)));
// NOLINTEND(bugprone-macro-parentheses)

KLEENE_DRIVER_SYMBOLS(STAND_IN)
