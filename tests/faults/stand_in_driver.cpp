// A libcuda.so.1 with one card that runs nothing, and that breaks as $STAND_IN_FAULT says: the name
// of a call, "=", and the status that it returns.
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "runtime/driver.hpp"

namespace {

using namespace kleene::runtime::cu;

/// Integers and pointers are passed alike, so one signature serves every call.
using Word = std::uintptr_t;

constexpr std::size_t memory_bytes = std::size_t{1} << 30;

template <class T>
void put(Word address, T value) {
  *std::bit_cast<T*>(address) = value;
}

int value_of(DeviceAttribute attribute) {
  using enum DeviceAttribute;
  if (attribute == major) return 9;
  if (attribute == multiprocessors) return 100;
  if (attribute == max_shared_bytes) return 227 << 10;
  return attribute == cooperative_launch ? 1 : 0;
}

Status answer(std::string_view call, Word first, Word second, Word third) {
  const char* const fault = std::getenv("STAND_IN_FAULT");
  if (fault != nullptr && std::string_view(fault).starts_with(call) && fault[call.size()] == '=') {
    return static_cast<Status>(std::strtol(fault + call.size() + 1, nullptr, 10));
  }
  if (call == "cuDriverGetVersion") put(first, 12000);
  if (call == "cuGetErrorString") put(second, "the driver's words");
  if (call == "cuDeviceGetCount" || call.starts_with("cuOccupancy")) put(first, 1);
  if (call == "cuDeviceGetAttribute") put(first, value_of(static_cast<DeviceAttribute>(second)));
  if (call == "cuDevicePrimaryCtxGetState") put(third, 1);
  if (call == "cuDeviceTotalMem_v2" || call == "cuMemGetInfo_v2") put(first, memory_bytes);
  if (call == "cuMemAlloc_v2" || call == "cuMemHostAlloc") put(first, std::calloc(second, 1));
  if (call.starts_with("cuMemFree")) std::free(std::bit_cast<void*>(first));
  return Status::success;
}

}  // namespace

#define STAND_IN(result, name, ...) \
  extern "C" Status name(Word a, Word b, Word c) { return answer(#name, a, b, c); }

KLEENE_DRIVER_SYMBOLS(STAND_IN)
