#include "faults/rationing.hpp"

#include <malloc.h>

#include <array>
#include <cerrno>
#include <map>
#include <mutex>
#include <new>

#include "runtime/driver.hpp"

namespace kleene::test {
namespace {

using runtime::cu::Status;

std::array<std::atomic<Ration*>, 2> rations{};
/// The ledger below allocates, and must not throw into the driver's caller.
thread_local bool exempt = false;

class Ledger {
 public:
  /// Never destroyed: static engines free their memory at exit.
  static Ledger& only() {
    static auto* const ledger = new Ledger;
    return *ledger;
  }

  DriverMemory total() {
    const std::scoped_lock lock(mutex_);
    DriverMemory total{std::ssize(sizes_), 0};
    for (const auto& [address, size] : sizes_) total.bytes += static_cast<std::int64_t>(size);
    return total;
  }

  void intercept() {
    real_ = *runtime::installed_driver();
    auto& table = const_cast<runtime::cu::Driver&>(*runtime::installed_driver());
    table.cuMemAlloc_v2 = [](void** address, std::size_t size) {
      return only().take(only().real_.cuMemAlloc_v2, address, size);
    };
    table.cuMemHostAlloc = [](void** address, std::size_t size, unsigned flags) {
      return only().take(only().real_.cuMemHostAlloc, address, size, flags);
    };
    table.cuMemFree_v2 = [](void* address) {
      return only().give(only().real_.cuMemFree_v2, address);
    };
    table.cuMemFreeHost = [](void* address) {
      return only().give(only().real_.cuMemFreeHost, address);
    };
  }

 private:
  template <class Allocate, class... Flags>
  Status take(Allocate allocate, void** address, std::size_t size, Flags... flags) {
    if (Ration::refuses(Ration::device)) return Status::out_of_memory;
    const Status status = allocate(address, size, flags...);
    const std::scoped_lock lock(mutex_);
    exempt = true;
    if (status == Status::success) sizes_[*address] = size;
    exempt = false;
    return status;
  }

  Status give(Status (*free)(void*), void* address) {
    const std::scoped_lock lock(mutex_);
    sizes_.erase(address);
    return free(address);
  }

  runtime::cu::Driver real_;
  std::mutex mutex_;
  std::map<void*, std::size_t> sizes_;
};

}  // namespace

Ration::Ration(Kind kind, std::int64_t granted, bool for_good)
    : kind_(kind), left_(granted), for_good_(for_good) {
  rations[kind] = this;
}

Ration::~Ration() { rations[kind_] = nullptr; }

bool Ration::refuses(Kind kind) {
  Ration* const ration = rations[kind];
  if (ration == nullptr || exempt) return false;
  const std::int64_t left = ration->left_--;
  return left == 0 || (left < 0 && ration->for_good_);
}

std::int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

DriverMemory driver_memory() {
  if (runtime::installed_driver() == nullptr) return {};
  static std::once_flag intercepted;
  std::call_once(intercepted, [] { Ledger::only().intercept(); });
  return Ledger::only().total();
}

}  // namespace kleene::test

// The linker's --wrap sends the library's calls here. Unlike a replacement of `operator new`, that
// leaves a sanitizer its own allocator.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

using kleene::test::Ration;

void* __real__Znwm(std::size_t size);
void* __real__Znam(std::size_t size);
void* __real_realloc(void* memory, std::size_t size);
int __real_posix_memalign(void** memory, std::size_t alignment, std::size_t size);

void* __wrap__Znwm(std::size_t size) {
  if (Ration::refuses(Ration::host)) throw std::bad_alloc();
  return __real__Znwm(size);
}

void* __wrap__Znam(std::size_t size) {
  if (Ration::refuses(Ration::host)) throw std::bad_alloc();
  return __real__Znam(size);
}

void* __wrap_realloc(void* memory, std::size_t size) {
  return Ration::refuses(Ration::host) ? nullptr : __real_realloc(memory, size);
}

int __wrap_posix_memalign(void** memory, std::size_t alignment, std::size_t size) {
  return Ration::refuses(Ration::host) ? ENOMEM : __real_posix_memalign(memory, alignment, size);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
