#pragma once

#include <atomic>
#include <mutex>

namespace kleene {

/// Runs a step until one call of it has succeeded. `std::call_once` promises the same, but after a
/// step that threw it hangs wherever `pthread_once` does not unwind (GCC bug 66146).
class Once {
 public:
  template <class Step>
  void run(const Step& step) {
    if (done_.load(std::memory_order_acquire)) return;
    const std::scoped_lock lock(mutex_);
    if (done_) return;
    step();
    done_ = true;
  }

 private:
  std::mutex mutex_;
  std::atomic<bool> done_ = false;
};

}  // namespace kleene
