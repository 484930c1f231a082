#include "kleene/components.hpp"

#include <fmt/core.h>

#include <atomic>
#include <numeric>

#include "core/parallel.hpp"
#include "engine/invocation.hpp"
#include "graph/graph_data.hpp"
#include "graph/layout_cache.hpp"
#include "graph/strong_components.hpp"
#include "plan/figures.hpp"

namespace kleene {
namespace {

/// For each node and arc, where every arc is read.
constexpr double cpu_ns = 2.5;
constexpr double gpu_ns = 0.01;

struct Asked {
  std::atomic<bool> before{false};
};

/// Proving symmetry costs about what it saves, so it waits for a graph's second call.
bool known_symmetric(const GraphData& graph, unsigned threads) {
  if (graph.derived.get<Asked>().before.exchange(true)) return is_symmetric(graph, false, threads);
  return layout_size(graph, {.pull = true}).symmetric;
}

Device& choose_device(Invocation& call, const GraphData& graph) {
  const auto items = static_cast<double>(graph.node_count + graph.edge_count());
  const u64 bytes =
      graph_bytes(graph.node_count, sizeof(EdgeIndex), graph.edge_count(), sizeof(NodeId));
  const DeviceCosts costs{cpu_ns * items / thread_count(call.engine().options.threads),
                          cuda_figures.launch_ns + gpu_ns * items, bytes};
  return call.use(call.engine().devices.choose(costs, call.report()));
}

NodeId find_weak_on(Device& device, Invocation& call, const Graph& graph,
                    const ComponentsJob& job) {
  const GraphData& data = *graph.data();
  Lease lease = device.lease(call.control());
  const JobSize size{.node_count = data.node_count, .arc_count = data.edge_count()};
  // The pools of a GPU round sizes up.
  const Claim claim{
      {}, lease.backend().footprint(size).graph, 2 * sizeof(NodeId) * u64{data.node_count} + 1024};
  if (claim.graph_bytes + claim.working_bytes > lease.budget(graph)) {
    throw MemoryError(fmt::format("components need {} bytes, and the memory budget is {}",
                                  claim.graph_bytes + claim.working_bytes, lease.budget(graph)));
  }
  Resident& resident = *lease.admit(graph, claim, call.report()).resident;
  return lease.backend().weak_components(resident, job, call.report().telemetry);
}

NodeId find_weak(Invocation& call, const Graph& graph, std::span<NodeId> first_nodes) {
  const GraphData& data = *graph.data();
  if (data.edge_count() == 0) {
    std::iota(first_nodes.begin(), first_nodes.end(), 0U);
    return data.node_count;
  }
  const Stopwatch preparing;
  const bool symmetric = known_symmetric(data, call.engine().options.threads);
  call.report().prepare_ms += preparing.ms();

  const ComponentsJob job{symmetric, first_nodes};
  Device& device = choose_device(call, data);
  Device* const cpu = call.engine().devices.cpu();
  try {
    return find_weak_on(device, call, graph, job);
  } catch (const Error& error) {
    if (cpu == nullptr || cpu == &device) throw;
    throw_if_cancelled(call.control());
    call.decisions().notes.push_back(std::string("planned again after: ") + error.what());
  }
  return find_weak_on(call.use({cpu, "the GPU failed"}), call, graph, job);
}

NodeId find_strong(Invocation& call, const GraphData& graph, std::span<NodeId> first_nodes) {
  call.decisions().notes.emplace_back("strong components are found on the host");
  const StrongComponents found =
      strong_components_in_parallel(graph.edges, call.engine().options.threads, call.control());
  if (found.count == graph.node_count) {
    std::iota(first_nodes.begin(), first_nodes.end(), 0U);
    return found.count;
  }
  std::vector<NodeId> firsts(first_nodes.empty() ? 0 : found.count, no_node);
  for (NodeId node = 0; node < first_nodes.size(); ++node) {
    NodeId& first = firsts[found.of_node[node]];
    first_nodes[node] = first = std::min(first, node);
  }
  return found.count;
}

}  // namespace

Components components(Engine& engine, const Graph& graph, const ComponentsRequest& request,
                      Control* control) {
  Components found;
  found.report = timed_call(engine.state(), control, [&](Invocation& call) {
    if (!request.count_only) found.first_nodes.resize(graph.node_count());
    // Where every edge has a reverse, the two kinds are one.
    const bool weak = request.connectivity == Connectivity::weak || graph.data()->symmetric;
    found.count = weak ? find_weak(call, graph, found.first_nodes)
                       : find_strong(call, *graph.data(), found.first_nodes);
    ++call.report().batches;
  });
  return found;
}

}  // namespace kleene
