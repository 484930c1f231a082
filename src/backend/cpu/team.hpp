#pragma once

#include <omp.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "portable/types.hpp"

namespace kleene::cpu {

/// The threads that work on one traversal. A team of one never touches OpenMP.
struct Team {
  unsigned size = 1;

  /// Calls `body(begin, end, worker)` on ranges of `grain` items. Its return is a barrier.
  template <class Body>
  void share(u64 count, u64 grain, const Body& body) const {
    if (size == 1 || count <= grain) {
      for (u64 begin = 0; begin < count; begin += grain)
        body(begin, std::min(begin + grain, count), 0U);
      return;
    }
    parallel_for(count, grain, size, [&](u64 begin, u64 end) {
      body(begin, end, static_cast<unsigned>(omp_get_thread_num()));
    });
  }

  /// Calls `body(worker)` for each worker, on the thread that `share` gives that number.
  template <class Body>
  void each(const Body& body) const {
    if (size == 1) return body(0U);
#pragma omp parallel for num_threads(size) schedule(static, 1)
    for (unsigned worker = 0; worker < size; ++worker) body(worker);
  }

  /// Fine enough that the threads end together.
  u64 grain(u64 count, u64 most) const {
    return size == 1 ? most : std::min(count / (u64{16} * size) + 1, most);
  }

  /// The team for a pass over `items` cheap items: waking threads costs a few microseconds.
  Team for_work(u64 items) const { return {items < 16384 ? 1 : size}; }
};

// Within a round every value moves one way, and the barrier that ends the round publishes it, so
// none of these needs an ordering. They are plain instructions unless the round is `shared`.

template <class T>
T peek(const T& place) {
  return __atomic_load_n(&place, __ATOMIC_RELAXED);
}

template <class T>
void poke(T& place, T value) {
  __atomic_store_n(&place, value, __ATOMIC_RELAXED);
}

/// Returns the old value.
template <class T>
T add_to(T& place, T amount, bool shared) {
  if (shared) return __atomic_fetch_add(&place, amount, __ATOMIC_RELAXED);
  return (place += amount) - amount;
}

template <class T>
void lower_to(T& place, T value, bool shared) {
  T old = peek(place);
  if (!shared) return poke(place, std::min(old, value));
  while (value < old && !__atomic_compare_exchange_n(&place, &old, value, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
  }
}

}  // namespace kleene::cpu
