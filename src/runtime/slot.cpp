#include "runtime/slot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "kleene/error.hpp"
#include "runtime/profiler_range.hpp"

namespace kleene::runtime {
namespace {

using namespace std::chrono_literals;

/// A slot keeps buffers up to this size between calls.
constexpr std::size_t kept_bytes = std::size_t{64} << 10;
/// Far beyond any memory, and low enough that sums of sizes cannot overflow.
constexpr std::size_t max_parameter_bytes = std::size_t{1} << 48;
constexpr std::size_t argument_alignment = 16;

constexpr auto poll_interval = 100us;
/// Waking from a sleep comes up to 150 us late, so only a call this long stops spinning.
constexpr auto spin_time = 20ms;

std::size_t padded(std::size_t size, std::size_t alignment = 256) {
  if (size > max_parameter_bytes) {
    throw MemoryError(fmt::format("a parameter of {} bytes cannot be allocated", size));
  }
  return (size + alignment - 1) / alignment * alignment;
}

struct Sizes {
  std::size_t upload = 0;
  std::size_t download = 0;
  std::size_t mapped = 0;
  std::size_t arguments = 0;
};

Sizes sizes_of(const KernelCall& call) {
  Sizes sizes;
  for (const auto& [bytes, passing] : call.inputs) {
    const bool is_value = passing == Passing::value;
    sizes.arguments += padded(is_value ? bytes.size() : sizeof(void*), argument_alignment);
    if (!is_value)
      (passing == Passing::copied ? sizes.upload : sizes.mapped) += padded(bytes.size());
  }
  for (const KernelOutput& output : call.outputs) {
    sizes.arguments += argument_alignment;
    (output.passing == Passing::copied ? sizes.download : sizes.mapped) += padded(output.size);
  }
  return sizes;
}

void reserve(Buffer& buffer, MemoryPool& pool, std::size_t size) {
  if (size <= buffer.size()) return;
  buffer = {};  // First, so that the two never count together.
  buffer = pool.allocate(size);
}

void wait_for(const Event& event, const std::function<void()>& poll) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  for (auto next_poll = start + poll_interval; !event.reached();) {
    const Clock::time_point now = Clock::now();
    if (now < next_poll) continue;
    if (poll) poll();
    if (now - start > spin_time) std::this_thread::sleep_for(poll_interval);
    next_poll = now + poll_interval;
  }
}

}  // namespace

Slot::Slot(const Gpu& gpu)
    : gpu_(gpu), stream_(gpu.context().concurrent_stream()), done_(gpu.context()) {}

Work Slot::lay_out(const KernelCall& call) {
  const Sizes sizes = sizes_of(call);
  reserve(device_, gpu_.device_memory(), sizes.upload + sizes.download);
  reserve(host_, gpu_.pinned_memory(), sizes.upload + sizes.download + sizes.mapped);
  arguments_.assign(sizes.arguments, std::byte{});
  parameters_.clear();
  outputs_.clear();

  std::byte* next_argument = arguments_.data();
  const auto pass = [&](Bytes value) {
    parameters_.push_back(next_argument);
    std::ranges::copy(value, next_argument);
    next_argument += padded(value.size(), argument_alignment);
  };
  std::size_t next_copied = 0;
  std::size_t next_mapped = sizes.upload + sizes.download;
  // Passes a pointer to `size` bytes, and returns their host side.
  const auto place = [&](std::size_t size, Passing passing) {
    const bool copied = passing == Passing::copied;
    std::size_t& next = copied ? next_copied : next_mapped;
    const std::size_t offset = std::exchange(next, next + padded(size));
    const std::byte* const address = (copied ? device_ : host_).data() + offset;
    pass(by_value(address).bytes);
    return std::span(host_.data() + offset, size);
  };

  for (const auto& [bytes, passing] : call.inputs) {
    if (passing == Passing::value) {
      pass(bytes);
    } else {
      std::ranges::copy(bytes, place(bytes.size(), passing).data());
    }
  }
  bool clear = false;
  for (const auto& [size, passing, zeroed] : call.outputs) {
    const std::span<std::byte> output = place(size, passing);
    outputs_.emplace_back(output);
    if (zeroed && passing == Passing::mapped) std::ranges::fill(output, std::byte{});
    clear |= zeroed && passing == Passing::copied && size != 0;
  }
  return {.upload = {host_.data(), device_.data(), sizes.upload},
          .download = {host_.data() + sizes.upload, device_.data() + sizes.upload, sizes.download},
          .memory_epoch = gpu_.device_memory().frees() + gpu_.pinned_memory().frees(),
          .clear = clear,
          .stages = call.stages,
          .arguments = arguments_,
          .parameters = parameters_.data()};
}

void Slot::start(const KernelCall& call, Telemetry& telemetry) {
  const Context& context = gpu_.context();
  const Work work = lay_out(call);
  ordered_ = call.ordered || std::ranges::any_of(call.stages, &Stage::cooperative);
  const cu::Stream stream = ordered_ ? context.ordered_stream() : stream_;
  RecordedWork* const recorded = call.replay ? recordings_.find(context, work) : nullptr;
  try {
    if (recorded != nullptr) {
      recorded->replay(work, stream);
    } else {
      enqueue(context, work, stream);
    }
    done_.record(stream);
  } catch (...) {
    // Earlier steps may be using the buffers, and a shape that failed must not be recorded.
    context.api().cuStreamSynchronize(stream);
    recordings_ = {};
    throw;
  }
  in_flight_ = true;

  telemetry.launches += call.stages.size();
  telemetry.graph_replays += recorded != nullptr ? 1 : 0;
  for (const auto& [bytes, passing] : call.inputs) {
    if (passing != Passing::value) telemetry.upload_bytes += bytes.size();
  }
  telemetry.readback_bytes += total_size(outputs_);
}

void Slot::store_on_success(ResultCache& cache, const CacheKey& key) {
  if (total_size(key.inputs) + total_size(outputs_) <= ResultCache::max_bytes) {
    pending_.emplace(cache, key);
  }
}

std::span<const Bytes> Slot::wait(Telemetry& telemetry, const std::function<void()>& poll) {
  if (!in_flight_) return outputs_;
  const ProfilerRange range("kleene: wait");
  const ContextScope scope(gpu_.context());
  // `poll` may make the kernel stop early, and then its outputs are not the call's answer.
  if (poll) pending_.reset();
  ++telemetry.host_waits;
  wait_for(done_, poll);
  in_flight_ = false;
  if (pending_) pending_->cache.store({pending_->inputs.parts(), pending_->residents}, outputs_);
  return outputs_;
}

void Slot::reset() noexcept {
  if (std::exchange(in_flight_, false)) done_.wait_quietly();
  pending_.reset();
  // The engine's calls are ordered, and what their idle slots kept would be missing from its
  // budget.
  if (ordered_ || device_.size() > kept_bytes) device_ = {};
  if (host_.size() > kept_bytes) host_ = {};
}

}  // namespace kleene::runtime
