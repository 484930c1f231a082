#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kleene/plan/topology_rule.hpp"

namespace kleene {

/// Consecutive rounds under one topology.
struct TopologyRun {
  Topology topology = Topology::sparse;
  unsigned rounds = 0;
};

/// What a run did. The driver wrapper counts launches, waits and bytes; the kernels count the rest.
struct Telemetry {
  double compile_ms = 0;
  double upload_ms = 0;
  std::uint64_t launches = 0;
  std::uint64_t graph_replays = 0;
  std::uint64_t host_waits = 0;
  std::uint64_t upload_bytes = 0;
  std::uint64_t readback_bytes = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t kernel_cache_hits = 0;
  std::uint64_t result_cache_hits = 0;
  std::array<std::uint64_t, topology_count> rounds_by_topology{};
  /// Thread slots that had a frontier edge to work on, and all that were scheduled.
  std::uint64_t useful_slots = 0;
  std::uint64_t scheduled_slots = 0;
  /// The first traversal, round by round. A long one keeps its first runs only.
  std::vector<TopologyRun> trace{};
};

}  // namespace kleene
