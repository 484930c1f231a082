#include "backend/cpu/window.hpp"

#include <algorithm>

namespace kleene::cpu {

double Window::share(u64 waiting, const FrontierSample& last) {
  constexpr double arcs_per_scan = 2.5;
  constexpr double widest = 0.4;
  constexpr double narrowest = 1.0 / 256;
  // Below this many arcs a round costs more in overhead than in repeated work.
  constexpr double least_arcs = 64;
  const double degree = (last.edges + 1) / (last.nodes + 1);
  const double share = std::clamp(arcs_per_scan / degree, narrowest, widest);
  return std::max(share, std::min(least_arcs / degree, 16.0) / static_cast<double>(waiting));
}

double Window::top(std::vector<double>& sample, double share) {
  double lowest = sample[0];
  for (const double value : sample) lowest = std::min(lowest, value);
  const double wanted = share * static_cast<double>(sample.size());
  const auto inside = static_cast<double>(
      std::ranges::count_if(sample, [&](double value) { return value <= lowest + step_; }));
  if (step_ > 0 && inside < wanted * 2 && inside > wanted / 2) {
    // Nearly right, so a nudge will do, which costs far less than a selection.
    step_ *= 0.75 + 0.25 * wanted / inside;
  } else {
    const auto nth = sample.begin() + std::min(static_cast<i64>(wanted), std::ssize(sample) - 1);
    std::ranges::nth_element(sample, nth);
    step_ = *nth - lowest;
  }
  return lowest + step_;
}

}  // namespace kleene::cpu
