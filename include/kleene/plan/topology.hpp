// Settles which topologies a batch may use. Within those, `TopologyRule` picks one each round.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kleene/plan/sample.hpp"
#include "kleene/plan/topology_rule.hpp"

namespace kleene {

struct TopologyDemand {
  DispatchSample sample{};
  std::uint64_t node_count = 0;
  std::uint64_t edge_count = 0;
  std::uint64_t required_bytes = 0;
  std::uint64_t budget_bytes = 0;
  double overhead_ns = 0;
  double fusion_pressure = 0;
  /// Without one, rounds cannot be fused across blocks.
  bool grid_barrier = true;
};

struct TopologyPolicy {
  TopologyThresholds frontier{};
  /// Above this share of the budget, only the topologies that need no transpose and no bitmap run.
  double tight_memory = 0.9;
  /// Rounds may fuse once overhead is this share of a dispatch, or fusion pressure is this high, or
  /// this much is read back.
  double wave_overhead = 0.15;
  double wave_pressure = 0.3;
  double wave_readback_bytes = 1 << 20;
};

struct TopologyDecision {
  /// For a frontier like the sample's.
  Topology topology = Topology::sparse;
  /// A fixed phrase.
  std::string_view reason{};
  /// What the back end runs each round.
  TopologyRule rule{};
  double memory_pressure = 0;
  double overhead_pressure = 0;
  double fusion_pressure = 0;
  double mean_degree = 0;
};

inline constexpr unsigned sparse_topologies =
    topology_bit(Topology::warp_sparse) | topology_bit(Topology::sparse);

/// Given the `previous` topology, holds it until a threshold is passed by the policy's margin.
TopologyDecision plan_topology(const TopologyDemand& demand,
                               std::optional<Topology> previous = std::nullopt,
                               const TopologyPolicy& policy = {});

}  // namespace kleene
