#pragma once

#include "backend/cuda/kernels/parameters.cuh"

namespace kleene::device {

/// The kernel waits on memory, so it wants every thread that a multiprocessor can hold.
inline constexpr u32 components_block_threads = 1024;

struct ComponentsParameters {
  ArcArrays arcs;
  u32 node_count;
  u64 arc_count;
  bool symmetric;
  /// Ends up holding the first node of each node's component.
  u32* parents;
  u32* barrier;
};

}  // namespace kleene::device
