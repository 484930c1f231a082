#include "kleene/plan/memory.hpp"

#include <fmt/core.h>

#include "plan/checked.hpp"

namespace kleene {

std::uint64_t graph_bytes(std::uint64_t node_count, std::uint64_t bytes_per_node,
                          std::uint64_t edge_count, std::uint64_t bytes_per_edge) {
  return checked_sum(checked_product(node_count, bytes_per_node),
                     checked_product(edge_count, bytes_per_edge));
}

MemoryPlan plan_memory(const MemoryDemand& demand) {
  const std::uint64_t fixed =
      checked_sum(demand.graph_bytes, demand.frontier_bytes, demand.output_bytes);
  const bool fits = checked_sum(fixed, demand.scratch_bytes) <= demand.budget_bytes;
  const std::uint64_t scratch = fits ? demand.scratch_bytes : demand.sparse_scratch_bytes;
  const std::uint64_t total = checked_sum(fixed, scratch);
  if (total > demand.budget_bytes) {
    throw MemoryError(fmt::format(
        "not enough memory: the leanest plan needs {} bytes, {} of them for the graph, and the "
        "budget is {}; raise the budget or use a device with more memory",
        total, demand.graph_bytes, demand.budget_bytes));
  }
  return {.topology = fits ? demand.topology : Topology::sparse,
          .fell_back = !fits,
          .graph_bytes = demand.graph_bytes,
          .frontier_bytes = demand.frontier_bytes,
          .scratch_bytes = scratch,
          .output_bytes = demand.output_bytes,
          .total_bytes = total,
          .budget_bytes = demand.budget_bytes};
}

}  // namespace kleene
