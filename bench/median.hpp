#pragma once

#include <algorithm>
#include <vector>

namespace kleene::bench {

inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
}

}  // namespace kleene::bench
