#include "runtime/driver.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <string>

#include "kleene/error.hpp"

namespace kleene::runtime {
namespace {

std::atomic<bool> is_forked_child{false};

struct LoadedDriver {
  cu::Driver table;
  /// Empty if the table is complete.
  std::string problem;
};

LoadedDriver load() {
  void* library = dlopen(driver_library, RTLD_NOW);
  if (library == nullptr) return {{}, fmt::format("no NVIDIA driver was found ({})", dlerror())};
  cu::Driver table;
  const char* missing = nullptr;
  KLEENE_DRIVER_SYMBOLS(KLEENE_BIND_SYMBOL)
  if (missing != nullptr) {
    return {{},
            fmt::format("the NVIDIA driver is too old (it lacks {}): install release 525 or later",
                        missing)};
  }
  bind_symbol(library, "cuFuncGetParamInfo", table.cuFuncGetParamInfo);
  return {table, {}};
}

const LoadedDriver& loaded() {
  // Never destroyed, because other static objects may still hold buffers at exit.
  static const auto* const result = new LoadedDriver(load());
  return *result;
}

}  // namespace

bool forked() { return is_forked_child.load(std::memory_order_relaxed); }

const cu::Driver* installed_driver() {
  return !forked() && loaded().problem.empty() ? &loaded().table : nullptr;
}

const cu::Driver& driver() {
  if (forked()) {
    throw DeviceError(
        "a GPU cannot be used in a process forked after CUDA started: spawn the process instead");
  }
  const LoadedDriver& library = loaded();
  if (!library.problem.empty()) throw DeviceError(library.problem);
  static const cu::Status started = [&] {
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
    return library.table.cuInit(0);
  }();
  check(started, "start the NVIDIA driver");
  return library.table;
}

void fail(cu::Status status, std::string_view action) {
  const char* reason = nullptr;
  loaded().table.cuGetErrorString(status, &reason);
  const std::string message =
      fmt::format("cannot {}: {} (CUDA error {})", action,
                  reason != nullptr ? reason : "unknown error", static_cast<int>(status));
  if (status == cu::Status::out_of_memory) throw MemoryError(message);
  throw DeviceError(message);
}

}  // namespace kleene::runtime
