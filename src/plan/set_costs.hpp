// What a GPU takes to match a grammar's calls. The figures are of an H100.
#pragma once

#include "portable/types.hpp"

namespace kleene {

/// For the part of a set system that took the CPU `cpu_ns` and `rounds`.
constexpr double gpu_set_ns(double cpu_ns, u64 rounds, u64 sets, u64 joins) {
  constexpr double launch_ns = 2e6;
  constexpr double packing_ns = 60;
  constexpr double speedup = 8;
  // A round is several barriers and a look at every join, however little it finds.
  constexpr double round_ns = 40e3;
  constexpr double join_ns = 0.5;
  return launch_ns + packing_ns * static_cast<double>(sets) + cpu_ns / speedup +
         static_cast<double>(rounds) * (round_ns + join_ns * static_cast<double>(joins));
}

}  // namespace kleene
