#pragma once

#include <omp.h>

#include <algorithm>
#include <cstddef>

namespace kleene {

/// How many threads `items` of light work repay, out of `threads` (0 for every core).
inline unsigned slice_count(std::size_t items, unsigned threads) {
  const std::size_t most = threads == 0 ? static_cast<unsigned>(omp_get_max_threads()) : threads;
  return static_cast<unsigned>(std::clamp<std::size_t>(items >> 16, 1, most));
}

/// Calls `body(slice, begin, end)` on equal slices of `[0, items)` at once. It must not throw.
template <class Body>
void for_slices(std::size_t items, unsigned slices, const Body& body) {
#pragma omp parallel for num_threads(slices) if (slices > 1)
  for (unsigned slice = 0; slice < slices; ++slice) {
    body(slice, items * slice / slices, items * (slice + 1) / slices);
  }
}

}  // namespace kleene
