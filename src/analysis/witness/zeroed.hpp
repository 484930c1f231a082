#pragma once

#include <cstdlib>

#include "core/array.hpp"
#include "kleene/error.hpp"

namespace kleene {

/// Makes an array of zeros at least so long. Pages that are never touched cost nothing.
template <class T>
void ensure_zeros(Array<T>& zeros, std::size_t count) {
  if (zeros.size() >= count) return;
  const std::shared_ptr<void> memory(std::calloc(count, sizeof(T)), std::free);
  if (!memory) throw MemoryError("out of host memory for witnesses");
  zeros = {{static_cast<T*>(memory.get()), count}, memory};
}

}  // namespace kleene
