#include "kleene/plan/topology.hpp"

#include <algorithm>
#include <array>

namespace kleene {
namespace {

constexpr std::array<std::string_view, topology_count> frontier_reasons{
    "the frontier is tiny",
    "the frontier is small",
    "the frontier is too large for a queue and too small for a pull",
    "the frontier covers much of what is left",
    "nearly every node is active",
    "launches, barriers or readback cost more than the work between them"};

}  // namespace

TopologyDecision plan_topology(const TopologyDemand& demand, std::optional<Topology> previous,
                               const TopologyPolicy& policy) {
  require_sound(demand.sample, 0);
  if (demand.budget_bytes == 0) {
    throw PlanError(Refusal::zero_budget, "the memory budget is 0 bytes; give a positive one");
  }
  const auto nodes = static_cast<double>(demand.node_count);
  const auto edges = static_cast<double>(demand.edge_count);
  TopologyDecision decision{
      .rule = {.thresholds = policy.frontier, .node_count = static_cast<float>(nodes)},
      .memory_pressure =
          static_cast<double>(demand.required_bytes) / static_cast<double>(demand.budget_bytes),
      .overhead_pressure = overhead_share(demand.sample, demand.overhead_ns),
      .fusion_pressure = demand.fusion_pressure,
      .mean_degree = edges / std::max(nodes, 1.0)};

  const double wave_pressure =
      std::max({decision.overhead_pressure / policy.wave_overhead,
                decision.fusion_pressure / policy.wave_pressure,
                static_cast<double>(demand.sample.readback_bytes) / policy.wave_readback_bytes});
  const double slack = previous == Topology::fused_wave ? 1 + policy.frontier.margin : 1;
  if (!demand.grid_barrier || wave_pressure * slack < 1) {
    decision.rule.allowed &= ~topology_bit(Topology::fused_wave);
  }
  const bool tight = decision.memory_pressure > policy.tight_memory;
  if (tight) decision.rule.allowed = sparse_topologies;

  const double density = demand.sample.density;
  const FrontierSample frontier{.nodes = static_cast<float>(nodes * density),
                                .edges = static_cast<float>(edges * density),
                                .open_edges = static_cast<float>(edges * (1 - density))};
  decision.topology = decision.rule.choose(frontier, previous ? topology_bit(*previous) : 0);
  decision.reason =
      tight ? "memory is tight" : frontier_reasons[static_cast<std::size_t>(decision.topology)];
  return decision;
}

}  // namespace kleene
