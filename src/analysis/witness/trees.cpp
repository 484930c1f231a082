// With every distance at hand, one breadth-first search over the tight arcs gives all predecessors.
// Taking any tight arc into each node would not do: arcs that weigh nothing could close a cycle.
#include <algorithm>
#include <cmath>

#include "core/cancel.hpp"
#include "core/parallel.hpp"
#include "graph/builder.hpp"
#include "graph/columns.hpp"
#include "graph/layout_cache.hpp"
#include "kleene/dense.hpp"

namespace kleene {
namespace {

template <class WeightOf>
void grow_tree(const Adjacency& arcs, WeightOf weight_of, std::span<const NodeId> seeds,
               const double* values, std::span<std::int32_t> parents, std::int32_t none,
               NodeId* queue) {
  constexpr std::size_t lead = 8;
  std::ranges::fill(parents, none);
  std::size_t end = 0;
  for (const NodeId seed : seeds) {
    // A negative path may lead to a seed, and then no best path starts there.
    if (values[seed] != 0 || parents[seed] != none) continue;
    parents[seed] = static_cast<std::int32_t>(seed);
    queue[end++] = seed;
  }
  const std::size_t roots = end;
  for (std::size_t next = 0; next < end; ++next) {
    if (next + 2 * lead < end) {
      __builtin_prefetch(&arcs.offsets[queue[next + 2 * lead]]);
      __builtin_prefetch(arcs.neighbours.data() + arcs.offsets[queue[next + lead]]);
    }
    const NodeId tail = queue[next];
    for (EdgeIndex arc = arcs.offsets[tail]; arc < arcs.offsets[tail + 1]; ++arc) {
      const NodeId head = arcs.neighbours[arc];
      const double offer = values[tail] + weight_of(arc);
      if (offer != values[head] || parents[head] != none || std::isinf(offer)) continue;
      parents[head] = static_cast<std::int32_t>(tail);
      queue[end++] = head;
    }
  }
  for (const NodeId root : std::span(queue, roots)) parents[root] = none;
}

}  // namespace

void find_predecessors(const Graph& graph, const Request& request, std::span<const double> values,
                       std::span<std::int32_t> predecessors, std::int32_t none, Control* control) {
  const std::size_t nodes = graph.node_count();
  check_length(values.size(), request.query_count() * nodes, "values");
  check_length(predecessors.size(), values.size(), "predecessors");
  const LayoutKey key{.direction = request.direction,
                      .weights = request.analysis == Analysis::distances};
  const auto layout = layout_of(*graph.data(), key, 0);
  const Adjacency& arcs = layout->push;

  const auto grow_all = [&](auto weight_of) {
    const u64 grain = light_grain / (nodes + arcs.neighbours.size() + 1) + 1;
    parallel_for(request.query_count(), grain, 0, [&](u64 begin, u64 end) {
      throw_if_cancelled(control);
      const auto queue = Array<NodeId>::uninitialised(nodes);
      for (u64 query = begin; query < end; ++query) {
        const std::size_t singles = request.sources.size();
        const auto seeds = query < singles ? std::span(request.sources).subspan(query, 1)
                                           : std::span(request.queries[query - singles].from);
        check_below(seeds, nodes, "sources", 1);
        grow_tree(arcs, weight_of, seeds, values.data() + query * nodes,
                  predecessors.subspan(query * nodes, nodes), none, queue.data());
      }
    });
  };
  if (!key.weights || !has_weights(arcs)) return grow_all([](EdgeIndex) { return 1.0; });
  visit_weights(arcs.weights, [&](const auto& weights) {
    grow_all([items = weights.data()](EdgeIndex arc) { return static_cast<double>(items[arc]); });
  });
}

}  // namespace kleene
