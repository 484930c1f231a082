// What a GPU takes to match a grammar's calls. The figures are of an H100.
#pragma once

#include "portable/types.hpp"

namespace kleene {

struct SetShape {
  double sets = 0;
  double columns = 0;
  double joins = 0;
  /// The longest chain of copies.
  double depth = 0;
};

/// For the part of a set system that took the CPU `cpu_ns`, in which it began `rounds`.
constexpr double gpu_set_ns(const SetShape& shape, double cpu_ns, u64 rounds) {
  constexpr double launch_ns = 1e6;
  constexpr double transfer_ns = 300;
  constexpr double speedup = 10;
  // However little it finds, a round looks at every join, and has steps in which one warp reads a
  // whole set while the others wait.
  constexpr double join_ns = 0.3;
  const double step_ns = 5e3 + shape.columns / 2;
  const double round_ns = (shape.depth + 2) * step_ns + shape.joins * join_ns;
  return launch_ns + shape.sets * transfer_ns + cpu_ns / speedup +
         static_cast<double>(rounds) * round_ns;
}

}  // namespace kleene
