#pragma once

#include <chrono>

namespace kleene {

class Stopwatch {
 public:
  double ns() const {
    return std::chrono::duration<double, std::nano>(Clock::now() - start_).count();
  }
  double ms() const { return ns() / 1e6; }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace kleene
