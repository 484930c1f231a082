#include "core/growing_array.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "kleene/error.hpp"

namespace kleene {
namespace {

/// From this size on, the bytes are a mapping of their own.
constexpr std::size_t huge_page = std::size_t{2} << 20;

[[noreturn]] void fail(std::size_t bytes) {
  throw MemoryError(fmt::format("out of host memory for {} bytes", bytes));
}

}  // namespace

GrowingBytes::~GrowingBytes() {
  if (capacity_ >= huge_page) {
    munmap(data_, capacity_);
  } else {
    std::free(data_);
  }
}

void GrowingBytes::grow(std::size_t bytes) {
  std::size_t capacity = std::max({bytes, capacity_ + capacity_ / 2, std::size_t{256}});
  void* moved = nullptr;
  if (capacity < huge_page) {
    moved = std::realloc(data_, capacity);
    if (moved == nullptr) fail(capacity);
  } else {
    capacity = (capacity + huge_page - 1) / huge_page * huge_page;
    const bool mapped = capacity_ >= huge_page;
    moved = mapped ? mremap(data_, capacity_, capacity, MREMAP_MAYMOVE)
                   : mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                          -1, 0);
    if (moved == MAP_FAILED) fail(capacity);
    madvise(moved, capacity, MADV_HUGEPAGE);
    if (!mapped && data_ != nullptr) {
      std::memcpy(moved, data_, capacity_);
      std::free(data_);
    }
  }
  data_ = moved;
  capacity_ = capacity;
}

}  // namespace kleene
