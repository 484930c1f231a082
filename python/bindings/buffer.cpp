#include "buffer.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kleene/device.hpp"
#include "kleene/error.hpp"

namespace kleene::python {

void Buffer::reallocate(std::size_t capacity) {
  std::byte* const before = bytes_.release();
  auto* const after = static_cast<std::byte*>(std::realloc(before, capacity));
  bytes_.reset(after != nullptr ? after : before);
  if (after == nullptr) throw std::bad_alloc();
  capacity_ = capacity;
}

void Buffer::grow(std::size_t needed) {
  constexpr std::size_t largest_step = std::size_t{128} << 20;
  // The other columns grow too, and the rest of the process needs room.
  if (needed > largest_step && free_host_bytes() < 6 * largest_step) {
    throw MemoryError(
        "the rows do not fit in memory: take them in chunks, write them to a file, or ask for a "
        "summary");
  }
  reallocate(std::max(needed, size_ + std::min(size_, largest_step)));

  // Faulting small pages in would take longer than filling them.
  constexpr std::size_t huge_pages_from = std::size_t{4} << 20;
  if (capacity_ < huge_pages_from) return;
  const std::size_t lead =
      reinterpret_cast<std::uintptr_t>(bytes_.get()) % static_cast<std::size_t>(getpagesize());
  madvise(bytes_.get() - lead, lead + malloc_usable_size(bytes_.get()), MADV_HUGEPAGE);
}

nb::object Buffer::release(nb::dlpack::dtype type) {
  // Even an empty array has an address.
  if (size_ == 0 || size_ < capacity_) reallocate(std::max<std::size_t>(size_, 1));
  const std::size_t count = std::exchange(size_, 0) / (type.bits / 8U);
  capacity_ = 0;
  void* const items = bytes_.release();
  const nb::capsule owner(items, [](void* bytes) noexcept { std::free(bytes); });
  return numpy_of(items, std::array{count}, type, owner);
}

}  // namespace kleene::python
