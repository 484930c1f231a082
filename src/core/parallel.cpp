#include "core/parallel.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>

namespace kleene {
namespace {

/// A forked child has none of OpenMP's idle threads, and would wait for them for ever. So the
/// thread that forks dismisses its team first, and each process starts a new one when it needs it.
[[maybe_unused]] const int dismisses_before_fork =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);

}  // namespace

unsigned thread_count(unsigned asked) {
  return asked != 0 ? asked : static_cast<unsigned>(omp_get_max_threads());
}

void parallel_for(std::uint64_t count, std::uint64_t grain, unsigned threads,
                  const std::function<void(std::uint64_t, std::uint64_t)>& body) {
  std::atomic<std::uint64_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (std::uint64_t begin = 0; !failed && (begin = next.fetch_add(grain)) < count;) {
        body(begin, std::min(begin + grain, count));
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  if (count <= grain || thread_count(threads) == 1) {
    work();
  } else {
#pragma omp parallel num_threads(thread_count(threads))
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kleene
