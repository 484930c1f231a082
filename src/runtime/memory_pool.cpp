#include "runtime/memory_pool.hpp"

#include <fmt/core.h>

#include <limits>
#include <utility>

#include "kleene/error.hpp"
#include "runtime/context.hpp"

namespace kleene::runtime {

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  if (this == &other) return *this;
  if (pool_) pool_->give_back({address_, size_});
  pool_ = std::move(other.pool_);
  address_ = std::exchange(other.address_, nullptr);
  size_ = std::exchange(other.size_, 0);
  return *this;
}

Buffer::~Buffer() {
  if (pool_) pool_->give_back({address_, size_});
}

MemoryPool::~MemoryPool() { trim(); }

Buffer MemoryPool::allocate(std::size_t bytes) {
  if (bytes == 0) return {};
  if (bytes > std::numeric_limits<std::size_t>::max() / 2) {
    throw MemoryError(fmt::format("cannot allocate {} bytes: no device has that many", bytes));
  }
  driver();  // A forked child must not reach the lock.
  const std::size_t size = rounded_size(bytes);
  const std::scoped_lock lock(mutex_);
  Buffer buffer;
  // The latest first: a repeated call then gets the same addresses, and its CUDA graph still fits.
  const auto match = std::find_if(idle_.rbegin(), idle_.rend(),
                                  [&](const Block& block) { return block.size == size; });
  if (match != idle_.rend()) {
    buffer.address_ = match->address;
    idle_.erase(std::next(match).base());
  } else {
    buffer.address_ = take_from_driver(size);
  }
  buffer.size_ = size;
  buffer.pool_ = shared_from_this();
  usage_.used += size;
  usage_.peak = std::max(usage_.peak, usage_.used);
  most_ever_used_ = std::max(most_ever_used_, usage_.used);
  return buffer;
}

void* MemoryPool::take_from_driver(std::size_t size) {
  const ContextScope api(context_);
  if (idle_.capacity() <= block_count_) idle_.reserve(2 * block_count_ + 8);
  shrink_to(std::max(most_ever_used_, usage_.used + size) + spare_bytes - size);
  const bool on_device = space_ == MemorySpace::device;
  void* address = nullptr;
  const auto request = [&] {
    return on_device ? api->cuMemAlloc_v2(&address, size)
                     : api->cuMemHostAlloc(&address, size, cu::host_memory_mapped);
  };
  cu::Status status = request();
  if (status == cu::Status::out_of_memory && !idle_.empty()) {
    shrink_to(0);
    status = request();
  }
  if (status != cu::Status::success) {
    fail(status, fmt::format("allocate {} bytes of {} memory beside the {} in use", size,
                             on_device ? "GPU" : "pinned host", usage_.used));
  }
  usage_.held += size;
  ++block_count_;
  return address;
}

void MemoryPool::shrink_to(std::size_t held) noexcept {
  auto block = idle_.begin();
  for (; block != idle_.end() && usage_.held > held; ++block) {
    context_.quietly([&](const cu::Driver& api) {
      (space_ == MemorySpace::device ? api.cuMemFree_v2 : api.cuMemFreeHost)(block->address);
    });
    usage_.held -= block->size;
    --block_count_;
    ++frees_;
  }
  idle_.erase(idle_.begin(), block);
}

void MemoryPool::give_back(Block block) noexcept {
  if (forked()) return;
  const std::scoped_lock lock(mutex_);
  idle_.push_back(block);
  usage_.used -= block.size;
}

void MemoryPool::trim() {
  if (forked()) return;
  const std::scoped_lock lock(mutex_);
  shrink_to(0);
}

MemoryUsage MemoryPool::usage() const {
  if (forked()) return {};
  const std::scoped_lock lock(mutex_);
  return usage_;
}

void MemoryPool::reset_peak() {
  if (forked()) return;
  const std::scoped_lock lock(mutex_);
  usage_.peak = usage_.used;
}

}  // namespace kleene::runtime
