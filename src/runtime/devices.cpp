#include "runtime/devices.hpp"

#include "kleene/error.hpp"
#include "runtime/context.hpp"
#include "runtime/nvrtc.hpp"

namespace kleene::runtime {

std::vector<DeviceInfo> list_gpus() {
  if (installed_driver() == nullptr) return {};
  try {
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "count the GPUs");
    std::vector<DeviceInfo> gpus(count);
    for (int ordinal = 0; ordinal < count; ++ordinal) gpus[ordinal] = probe(ordinal);
    return gpus;
  } catch (const Error&) {
    return {};  // Whoever asks for a GPU by name gets the reason.
  }
}

bool context_active(int ordinal) {
  // Asking the loader searches the disk, so a yes is remembered.
  static std::atomic<bool> in_process{false};
  if (!in_process && dlopen(driver_library, RTLD_NOW | RTLD_NOLOAD) == nullptr) return false;
  in_process = true;
  const cu::Driver* api = installed_driver();
  int device = 0;
  unsigned flags = 0;
  int active = 0;
  return api != nullptr && api->cuDeviceGet(&device, ordinal) == cu::Status::success &&
         api->cuDevicePrimaryCtxGetState(device, &flags, &active) == cu::Status::success &&
         active != 0;
}

bool compiler_installed(const DeviceInfo& gpu) {
  try {
    find_nvrtc(gpu.architecture);
    return true;
  } catch (const DeviceError&) {
    return false;
  }
}

}  // namespace kleene::runtime
