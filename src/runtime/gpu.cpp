#include "runtime/gpu.hpp"

#include <cstring>

#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "runtime/context.hpp"
#include "runtime/profiler_range.hpp"

namespace kleene::runtime {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{8} << 20;
constexpr std::size_t piece_bytes = std::size_t{256} << 10;

/// One core copies a fifth of what the bus carries.
void copy_in_parallel(std::byte* to, Bytes from) {
  parallel_for(from.size(), piece_bytes, std::min(thread_count(0), 8U),
               [&](std::uint64_t begin, std::uint64_t end) {
                 std::memcpy(to + begin, from.data() + begin, end - begin);
               });
}

/// Pinned memory through which a chunk passes.
struct Relay {
  Relay(const Context& context, MemoryPool& pool)
      : buffer(pool.allocate(chunk_bytes)), sent(context) {}
  ~Relay() { sent.wait_quietly(); }

  Buffer buffer;
  Event sent;
};

}  // namespace

Gpu::Gpu(int ordinal)
    : context_(Context::of(ordinal)),
      device_memory_(std::make_shared<MemoryPool>(context_, MemorySpace::device)),
      pinned_memory_(std::make_shared<MemoryPool>(context_, MemorySpace::pinned)) {}

const DeviceInfo& Gpu::info() const { return context_.info(); }

unsigned Gpu::shared_bytes_per_block() const { return context_.max_shared_bytes(); }

std::size_t Gpu::free_bytes() const {
  const ContextScope api(context_);
  std::size_t free = 0;
  std::size_t total = 0;
  check(api->cuMemGetInfo_v2(&free, &total), "query the GPU's memory");
  return free;
}

void Gpu::upload(void* device, Bytes host, Telemetry& telemetry) const {
  if (host.empty()) return;
  const ProfilerRange range("kleene: upload");
  const Stopwatch stopwatch;
  const ContextScope api(context_);
  // Pinning the relays takes milliseconds, which only a large array repays.
  const MemoryUsage pinned = pinned_memory_->usage();
  const bool relays_idle = pinned.held - pinned.used >= 2 * chunk_bytes;
  if (host.size() >= (relays_idle ? chunk_bytes / 4 : 4 * chunk_bytes)) {
    upload_in_chunks(static_cast<std::byte*>(device), host);
  } else {
    check(api->cuMemcpyAsync(device, host.data(), host.size(), context_.ordered_stream()),
          "copy to the GPU");
  }
  check(api->cuStreamSynchronize(context_.ordered_stream()), "copy to the GPU");
  telemetry.upload_ms += stopwatch.ms();
  telemetry.upload_bytes += host.size();
  ++telemetry.host_waits;
}

// The host fills one relay while the bus drains the other.
void Gpu::upload_in_chunks(std::byte* device, Bytes host) const {
  const std::array<Relay, 2> relays{{{context_, *pinned_memory_}, {context_, *pinned_memory_}}};
  for (std::size_t start = 0; start < host.size(); start += chunk_bytes) {
    const Relay& relay = relays[start / chunk_bytes % relays.size()];
    const Bytes chunk = host.subspan(start, std::min(chunk_bytes, host.size() - start));
    relay.sent.wait();
    copy_in_parallel(relay.buffer.data(), chunk);
    check(context_.api().cuMemcpyAsync(device + start, relay.buffer.data(), chunk.size(),
                                       context_.ordered_stream()),
          "copy to the GPU");
    relay.sent.record(context_.ordered_stream());
  }
}

void Gpu::download(std::span<std::byte> host, const void* device, Telemetry& telemetry) const {
  if (host.empty()) return;
  const ProfilerRange range("kleene: download");
  const ContextScope api(context_);
  check(api->cuMemcpyAsync(host.data(), device, host.size(), context_.ordered_stream()),
        "copy from the GPU");
  check(api->cuStreamSynchronize(context_.ordered_stream()), "copy from the GPU");
  telemetry.readback_bytes += host.size();
  ++telemetry.host_waits;
}

void Gpu::fill(void* device, unsigned char value, std::size_t bytes) const {
  if (bytes == 0) return;
  const ContextScope api(context_);
  check(api->cuMemsetD8Async(device, value, bytes, context_.ordered_stream()), "fill GPU memory");
}

}  // namespace kleene::runtime
