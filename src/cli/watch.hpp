#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "kleene/control.hpp"

namespace kleene::cli {

/// A thread that cancels the run on Ctrl-C or at the time limit, and shows its progress. Work that
/// cannot be cancelled, such as a blocked read, ends with the process shortly after.
class Watch {
 public:
  /// In seconds; 0 is no limit.
  explicit Watch(double time_limit);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  Control& control() { return control_; }

  /// Shows how many of `queries` are done, if standard error is a terminal. 0 clears the line.
  void show_progress(std::uint64_t queries);
  /// Says why the run was cancelled, and returns the exit code.
  int report_stop() const;

 private:
  using Clock = std::chrono::steady_clock;

  void keep_watch();
  void draw_progress();

  Control control_;
  double time_limit_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool done_ = false;
  std::uint64_t queries_ = 0;
  Clock::time_point queries_began_;
  std::uint64_t answered_ = 0;
  double expected_seconds_ = 0;
  bool drawn_ = false;
  std::thread thread_;
};

}  // namespace kleene::cli
