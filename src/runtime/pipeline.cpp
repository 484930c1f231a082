#include "kleene/pipeline.hpp"

#include <mutex>
#include <utility>

#include "kleene/error.hpp"
#include "runtime/module.hpp"
#include "runtime/profiler_range.hpp"
#include "runtime/slot.hpp"

namespace kleene {
namespace runtime {

/// Shared by a pipeline and its tickets, so that either may go first.
class PipelineState {
 public:
  PipelineState(const KernelSource& source, PipelineOptions options, std::shared_ptr<Gpu> device,
                Telemetry& telemetry)
      : gpu(std::move(device)),
        module(gpu->context(), source, options.check_parameters, telemetry) {
    if (options.pure) cache.emplace();
    idle_.reserve(kept_slots);
  }

  /// A call beyond the pool gets a slot that is not kept, and queues on one of the same streams.
  /// Making it wait for a slot would deadlock a thread that holds the tickets itself.
  std::unique_ptr<Slot> take_slot() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Slot>(*gpu);
    std::unique_ptr<Slot> slot = std::move(idle_.back());
    idle_.pop_back();
    return slot;
  }

  void give_back(std::unique_ptr<Slot> slot) noexcept {
    if (forked()) return;
    slot->reset();
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < kept_slots) idle_.push_back(std::move(slot));
  }

  const std::shared_ptr<Gpu> gpu;
  Module module;
  std::optional<ResultCache> cache;

 private:
  static constexpr std::size_t kept_slots = 4;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Slot>> idle_;
};

namespace {

/// Valid until this thread's next call.
CacheKey key_of(const KernelCall& call) {
  thread_local Shape shape;
  thread_local std::vector<Bytes> parts;
  shape.clear();
  append_shape(call.stages, shape);
  for (const KernelInput& input : call.inputs) shape.push_back(input.passing == Passing::value);
  for (const KernelOutput& output : call.outputs)
    shape.insert(shape.end(), {output.size, output.zeroed});
  parts.assign({std::as_bytes(std::span(shape))});
  for (const KernelInput& input : call.inputs) parts.push_back(input.bytes);
  return {parts, call.residents};
}

Telemetry& or_discarded(Telemetry* telemetry) {
  thread_local Telemetry discarded;
  return telemetry != nullptr ? *telemetry : discarded;
}

}  // namespace
}  // namespace runtime

using runtime::or_discarded;

Ticket::Ticket(Ticket&& other) noexcept
    : pipeline_(std::move(other.pipeline_)),
      slot_(std::exchange(other.slot_, nullptr)),
      cached_(std::move(other.cached_)) {}

Ticket& Ticket::operator=(Ticket&& other) noexcept {
  Ticket taken(std::move(other));
  std::swap(pipeline_, taken.pipeline_);
  std::swap(slot_, taken.slot_);
  std::swap(cached_, taken.cached_);
  return *this;
}

Ticket::~Ticket() {
  if (slot_ != nullptr) pipeline_->give_back(std::unique_ptr<runtime::Slot>(slot_));
}

std::span<const Bytes> Ticket::wait(Telemetry* telemetry, const std::function<void()>& poll) {
  if (cached_) return cached_->parts();
  if (slot_ == nullptr) throw InputError("this ticket holds no call");
  return slot_->wait(or_discarded(telemetry), poll);
}

Pipeline::Pipeline(const KernelSource& source, PipelineOptions options, int device,
                   Telemetry* telemetry)
    : Pipeline(source, options, std::make_shared<runtime::Gpu>(device), telemetry) {}

Pipeline::Pipeline(const KernelSource& source, PipelineOptions options,
                   std::shared_ptr<runtime::Gpu> gpu, Telemetry* telemetry)
    : state_(std::make_shared<runtime::PipelineState>(source, options, std::move(gpu),
                                                      or_discarded(telemetry))) {}

Kernel Pipeline::kernel(std::string_view name) const { return &state_->module.function(name); }

unsigned Pipeline::resident_blocks(Kernel kernel, unsigned block_threads,
                                   unsigned shared_bytes) const {
  return state_->module.resident_blocks(kernel, block_threads, shared_bytes);
}

Ticket Pipeline::submit(const KernelCall& call, Telemetry* telemetry) const {
  runtime::driver();  // A forked child must not reach a lock.
  state_->module.validate(call);
  Ticket ticket;
  runtime::CacheKey key;
  if (state_->cache) {
    key = runtime::key_of(call);
    ticket.cached_ = state_->cache->find(key);
    if (ticket.cached_) {
      ++or_discarded(telemetry).result_cache_hits;
      return ticket;
    }
  }
  const runtime::ProfilerRange range("kleene: submit");
  const runtime::ContextScope scope(state_->gpu->context());
  ticket.pipeline_ = state_;
  ticket.slot_ = state_->take_slot().release();
  ticket.slot_->start(call, or_discarded(telemetry));
  if (state_->cache) ticket.slot_->store_on_success(*state_->cache, key);
  return ticket;
}

void Pipeline::run(const KernelCall& call, std::vector<std::vector<std::byte>>& outputs,
                   Telemetry* telemetry) const {
  runtime::copy_parts(submit(call, telemetry).wait(telemetry), outputs);
}

}  // namespace kleene
