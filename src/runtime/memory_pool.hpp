// Device and pinned memory, recycled because the driver's allocator is slow and stalls the device.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace kleene::runtime {

class Context;
class MemoryPool;

/// What a request really takes: at most an eighth more (or 255 bytes), and never 2 MiB more.
constexpr std::size_t rounded_size(std::size_t bytes) {
  const auto step = std::clamp<std::size_t>(std::bit_floor(bytes) / 8, 256, std::size_t{2} << 20);
  return (bytes + step - 1) / step * step;
}

/// Uninitialised memory, aligned to 256 bytes, that goes back to its pool. Kernels that use it must
/// have finished by then. Pinned memory has one address for the host and the device.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(address_);
  }
  /// After rounding.
  std::size_t size() const { return size_; }

 private:
  friend class MemoryPool;
  std::shared_ptr<MemoryPool> pool_;
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

struct MemoryUsage {
  /// In buffers.
  std::size_t used = 0;
  /// The most that was used since `reset_peak`.
  std::size_t peak = 0;
  /// Taken from the driver: used or idle.
  std::size_t held = 0;
};

enum class MemorySpace { device, pinned };

/// Thread-safe. Holds at most `spare_bytes` more than was ever used at once.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  static constexpr std::size_t spare_bytes = std::size_t{64} << 20;

  MemoryPool(const Context& context, MemorySpace space) : context_(context), space_(space) {}
  ~MemoryPool();

  /// Throws `MemoryError` if the driver has none even after a trim. No bytes give a null buffer.
  Buffer allocate(std::size_t bytes);
  /// Returns idle memory to the driver.
  void trim();
  MemoryUsage usage() const;
  void reset_peak();
  /// How many blocks have gone back to the driver, which may hand out their addresses again.
  std::size_t frees() const { return frees_; }

 private:
  friend class Buffer;
  struct Block {
    void* address;
    std::size_t size;
  };

  void* take_from_driver(std::size_t size);
  void shrink_to(std::size_t held) noexcept;
  void give_back(Block block) noexcept;

  const Context& context_;
  MemorySpace space_;
  mutable std::mutex mutex_;
  /// Longest idle first. Has room for every block, so that giving one back cannot fail.
  std::vector<Block> idle_;
  std::size_t block_count_ = 0;
  MemoryUsage usage_;
  std::size_t most_ever_used_ = 0;
  std::atomic<std::size_t> frees_ = 0;
};

}  // namespace kleene::runtime
