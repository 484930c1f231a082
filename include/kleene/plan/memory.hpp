// Adds up what a batch holds on a device, and falls back to the sparse topology to make it fit.
#pragma once

#include <cstdint>

#include "kleene/plan/error.hpp"
#include "kleene/plan/topology_rule.hpp"

namespace kleene {

/// The bytes of a graph, or of one more layout of it.
std::uint64_t graph_bytes(std::uint64_t node_count, std::uint64_t bytes_per_node,
                          std::uint64_t edge_count, std::uint64_t bytes_per_edge);

struct MemoryDemand {
  Topology topology = Topology::sparse;
  std::uint64_t graph_bytes = 0;
  std::uint64_t frontier_bytes = 0;
  /// What `topology` needs, a transpose included, and what the sparse topology needs instead.
  std::uint64_t scratch_bytes = 0;
  std::uint64_t sparse_scratch_bytes = 0;
  std::uint64_t output_bytes = 0;
  std::uint64_t budget_bytes = 0;
};

struct MemoryPlan {
  Topology topology = Topology::sparse;
  /// The topology asked for did not fit.
  bool fell_back = false;
  std::uint64_t graph_bytes = 0;
  std::uint64_t frontier_bytes = 0;
  std::uint64_t scratch_bytes = 0;
  std::uint64_t output_bytes = 0;
  std::uint64_t total_bytes = 0;
  std::uint64_t budget_bytes = 0;
};

/// Throws a `MemoryError` with both figures if even the sparse topology does not fit.
MemoryPlan plan_memory(const MemoryDemand& demand);

}  // namespace kleene
