#include "core/array.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "kleene/error.hpp"

namespace kleene {

std::shared_ptr<void> allocate_bytes(std::size_t count, std::size_t item_bytes) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  std::size_t bytes = 0;
  void* memory = nullptr;
  if (__builtin_mul_overflow(count, item_bytes, &bytes) ||
      posix_memalign(&memory, bytes >= huge_page ? huge_page : cache_line,
                     std::max(bytes, cache_line)) != 0) {
    throw MemoryError(
        fmt::format("out of host memory for {} items of {} bytes", count, item_bytes));
  }
  // Traversals read at random, and on small pages most of those reads would miss the TLB.
  if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, std::free};
}

}  // namespace kleene
