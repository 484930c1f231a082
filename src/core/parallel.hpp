#pragma once

#include <cstdint>
#include <functional>

namespace kleene {

/// With 0, as many as OpenMP offers.
unsigned thread_count(unsigned asked);

/// Calls `body(begin, end)` on the consecutive ranges of `grain` items that make up `count`, in any
/// order. A single range starts no threads. If calls throw, one of the exceptions comes out.
void parallel_for(std::uint64_t count, std::uint64_t grain, unsigned threads,
                  const std::function<void(std::uint64_t, std::uint64_t)>& body);

}  // namespace kleene
