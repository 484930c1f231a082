#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "core/parallel.hpp"

namespace kleene {

/// Threads take pieces of a stream one at a time, work on them side by side, and hand them on in
/// the order of taking. One that waits sleeps, where OpenMP's `ordered` would spin against the
/// thread that it waits for whenever the two share a core.
class InOrder {
 public:
  /// Calls `share(order)` on `threads` threads (0 for every core), each of which calls `work`.
  /// Throws what the first faulty piece threw.
  template <class Share>
  static void run(unsigned threads, const Share& share) {
    // Taking and handing on are serial, so more threads than this would only wait.
    const unsigned workers = std::min(thread_count(threads), 16U);
    InOrder order;
    parallel_for(workers, 1, workers, [&](std::uint64_t, std::uint64_t) { share(order); });
    if (order.first_failure_) std::rethrow_exception(order.first_failure_);
  }

  /// One thread's share. `take` returns false at the end of the stream. After a step has thrown,
  /// no later piece is handed on.
  template <class Take, class Process, class HandOn>
  void work(const Take& take, const Process& process, const HandOn& hand_on) {
    for (;;) {
      std::exception_ptr failure;
      std::unique_lock lock(taking_);
      if (stopped_) return;
      const unsigned ticket = tickets_++;
      bool taken = false;
      attempt(failure, [&] { taken = take(); });
      if (!taken) stopped_ = true;
      lock.unlock();

      if (taken) attempt(failure, process);
      // Every ticket takes its turn, even after a failure: the later ones are waiting for it.
      for (unsigned now = turn_; now != ticket; now = turn_) turn_.wait(now);
      if (!first_failure_) {
        if (taken) attempt(failure, hand_on);
        first_failure_ = failure;
      }
      if (failure) stopped_ = true;
      ++turn_;
      turn_.notify_all();
    }
  }

 private:
  template <class Step>
  static void attempt(std::exception_ptr& failure, const Step& step) {
    try {
      if (!failure) step();
    } catch (...) {
      failure = std::current_exception();
    }
  }

  std::mutex taking_;
  unsigned tickets_ = 0;
  std::atomic<unsigned> turn_ = 0;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr first_failure_;
};

}  // namespace kleene
