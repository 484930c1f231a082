#pragma once

#include <vector>

#include "kleene/plan/topology_rule.hpp"
#include "portable/types.hpp"

namespace kleene::cpu {

/// Decides which waiting values go next: those within a step of the lowest, as in delta-stepping.
///
/// A narrow window scans the waiting nodes often; a wide one expands nodes before their values are
/// final. The step follows the values, so that a round expands a few arcs for each node it scans.
class Window {
 public:
  void open(double first_step) { step_ = first_step; }

  /// The share of `waiting` nodes to take, if they are like those of the `last` round.
  static double share(u64 waiting, const FrontierSample& last);

  /// The top of the window over a sample of the waiting values, which it reorders.
  double top(std::vector<double>& sample, double share);

 private:
  double step_ = 1;
};

}  // namespace kleene::cpu
