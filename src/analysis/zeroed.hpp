#pragma once

#include <algorithm>
#include <cstdlib>

#include "core/array.hpp"
#include "kleene/error.hpp"

namespace kleene {

/// Makes an array of zeros at least so long. Of a large one, pages that are never touched cost
/// nothing. A small one is filled, since a page that is read before it is written faults twice.
template <class T>
void ensure_zeros(Array<T>& zeros, std::size_t count) {
  constexpr std::size_t most_filled_bytes = std::size_t{4} << 20;
  if (zeros.size() >= count) return;
  if (count * sizeof(T) <= most_filled_bytes) {
    zeros = Array<T>::uninitialised(count);
    std::ranges::fill(zeros, T{});
    return;
  }
  const std::shared_ptr<void> memory(std::calloc(count, sizeof(T)), std::free);
  if (!memory) throw MemoryError("out of host memory");
  zeros = {{static_cast<T*>(memory.get()), count}, memory};
}

}  // namespace kleene
