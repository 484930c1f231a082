#include "runtime/context.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "kleene/error.hpp"
#include "runtime/profiler_range.hpp"

namespace kleene::runtime {
namespace {

constexpr std::string_view finishing = "finish the work on the GPU";

int device_at(int ordinal) {
  int count = 0;
  check(driver().cuDeviceGetCount(&count), "count the GPUs");
  if (ordinal < 0 || ordinal >= count) {
    throw DeviceError(fmt::format("there is no GPU {}: the driver reports {}", ordinal, count));
  }
  int device = 0;
  check(driver().cuDeviceGet(&device, ordinal), "open the GPU");
  return device;
}

unsigned attribute_of(int device, cu::DeviceAttribute attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, device), "query the GPU");
  return static_cast<unsigned>(value);
}

}  // namespace

DeviceInfo probe(int ordinal) {
  using enum cu::DeviceAttribute;
  const int device = device_at(ordinal);
  std::array<char, 256> name{};
  std::size_t memory = 0;
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device), "query the GPU");
  check(driver().cuDeviceTotalMem_v2(&memory, device), "query the GPU");
  return {
      .kind = DeviceKind::cuda,
      .ordinal = ordinal,
      .name = name.data(),
      .architecture =
          fmt::format("sm_{}{}", attribute_of(device, major), attribute_of(device, minor)),
      .memory_bytes = memory,
      .processors = attribute_of(device, multiprocessors),
      .grid_barrier = attribute_of(device, cooperative_launch) != 0,
      .watchdog = attribute_of(device, watchdog) != 0,
  };
}

const Context& Context::of(int ordinal) {
  driver();  // A forked child must not reach the lock.
  static std::mutex mutex;
  static auto* const contexts = new std::map<int, const Context*>;
  const std::scoped_lock lock(mutex);
  const Context*& context = (*contexts)[ordinal];
  if (context == nullptr) context = new Context(ordinal);
  return *context;
}

Context::Context(int ordinal) : api_(driver()), info_(probe(ordinal)) {
  const ProfilerRange range("kleene: create context");
  const int device = device_at(ordinal);
  max_shared_bytes_ = attribute_of(device, cu::DeviceAttribute::max_shared_bytes);
  check(api_.cuDevicePrimaryCtxRetain(&handle_, device), "create a CUDA context");
  const ContextScope scope(*this);
  check(api_.cuStreamCreate(&ordered_, cu::stream_non_blocking), "create a CUDA stream");
  for (cu::Stream& stream : concurrent_) {
    check(api_.cuStreamCreate(&stream, cu::stream_non_blocking), "create a CUDA stream");
  }
}

Event::Event(const Context& context) : context_(context), event_(context) {
  check(context.api().cuEventCreate(event_.out(), cu::event_without_timing), "create a CUDA event");
}

void Event::record(cu::Stream stream) const {
  check(context_.api().cuEventRecord(event_.get(), stream), finishing);
}

bool Event::reached() const {
  const cu::Status status = context_.api().cuEventQuery(event_.get());
  if (status == cu::Status::not_ready) return false;
  check(status, finishing);
  return true;
}

void Event::wait() const { check(context_.api().cuEventSynchronize(event_.get()), finishing); }

void Event::wait_quietly() const noexcept {
  context_.quietly([this](const cu::Driver& api) { api.cuEventSynchronize(event_.get()); });
}

}  // namespace kleene::runtime
