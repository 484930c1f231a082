#include "analysis/closure/closure.hpp"

#include <algorithm>
#include <limits>

#include "analysis/barriers.hpp"
#include "analysis/closure/rows.hpp"
#include "analysis/closure/sweep.hpp"
#include "graph/graph_data.hpp"
#include "graph/layout_cache.hpp"

namespace kleene {
namespace {

/// The components, both ways of the collapsed graph, the weights and totals, and a search's stack.
constexpr u64 bytes_per_node = 56;
/// A layout with codes, its open arcs, and both ways of the collapsed graph.
constexpr u64 bytes_per_arc = 20;
constexpr u64 sweep_bytes_per_node = sizeof(SweepRow) + 8;
/// A row for every component would cost more than sweeping from the sources usually does.
constexpr u64 most_target_lanes = 2048;

/// Whether the automaton is that of `x+`: from either state, the same classes lead to state 0.
bool is_plus(const Automaton& automaton) {
  const auto from = [&](u32 state) {
    return std::span(automaton.moves)
        .subspan(u64{state} * automaton.class_count, automaton.class_count);
  };
  return automaton.state_count == 2 && automaton.start_states == 2 &&
         std::ranges::equal(from(0), from(1)) && std::ranges::max(from(0)) <= 1;
}

/// 1 for each node that is reported.
std::vector<u8> reported_nodes(NodeId node_count, const std::optional<std::vector<NodeId>>& to) {
  std::vector<u8> reported(node_count, to ? 0 : 1);
  if (to) {
    for (const NodeId node : *to) reported[node] = 1;
  }
  return reported;
}

/// A component without a cycle is one node, which no walk of one edge or more leads back to.
void leave_out_selves(std::vector<u32>& totals, std::span<const u32> weights,
                      const Condensation& graph) {
  for (NodeId component = 0; component < totals.size(); ++component) {
    if (!graph.cyclic[component]) totals[component] -= weights[component];
  }
}

void report_sizes(const Request& request, const Condensation& graph, std::span<const u32> totals,
                  Sink& sink) {
  const auto reached = [&](NodeId source) -> u64 { return totals[graph.component_of[source]]; };
  const std::vector<NodeId>& sources = request.sources;
  if (request.output == Output::count) {
    sink.count(std::transform_reduce(sources.begin(), sources.end(), u64{0}, std::plus(), reached));
    return;
  }
  constexpr std::size_t piece = 4096;
  std::vector<Summary> summaries;
  for (std::size_t first = 0; first < sources.size(); first += piece) {
    summaries.resize(std::min(piece, sources.size() - first));
    for (std::size_t at = 0; at < summaries.size(); ++at) {
      summaries[at].reached = reached(sources[first + at]);
    }
    sink.summaries(first, summaries);
  }
}

void report_rows(const Request& request, const Condensation& graph, std::span<const u8> reported,
                 bool proper, Sink& sink, ClosureMeans& means) {
  const auto for_each_reported = [&](auto visit) {
    for (NodeId node = 0; node < reported.size(); ++node) {
      if (reported[node] != 0) visit(graph.component_of[node], node);
    }
  };
  const auto count = static_cast<u64>(std::ranges::count(reported, 1));
  const u64 bytes = (count + 63) / 64 * sizeof(u64) * graph.dag.size();
  if (count <= std::min<u64>(most_target_lanes, request.sources.size()) && bytes <= means.bytes) {
    means.note_use(bytes);
    std::vector<NodeId> targets;
    for_each_reported([&](NodeId, NodeId node) { targets.push_back(node); });
    return list_reached_targets(graph, targets, request.sources, proper, sink, means.control);
  }
  means.note_use(sweep_bytes_per_node * graph.dag.size());
  const Adjacency members = group_pairs(graph.dag.size(), for_each_reported);
  list_reached(graph, members, request.sources, proper, sink, means.control);
}

void report(const Queries& queries, const Condensation& graph, Sink& sink, ClosureMeans& means) {
  const Request& request = queries.request();
  const NodeId node_count = queries.graph().node_count();
  const bool proper = queries.traversals().front().state_count() > 1;
  const std::vector<u8> reported = reported_nodes(node_count, request.restrictions.to);

  if (request.output == Output::rows)
    return report_rows(request, graph, reported, proper, sink, means);

  std::vector<u32> weights(graph.dag.size());
  if (request.output == Output::per_node) {
    for (const NodeId source : request.sources) ++weights[graph.component_of[source]];
    std::vector<u32> totals = weight_above(graph.dag, weights, means);
    if (proper) leave_out_selves(totals, weights, graph);
    std::vector<u64> counts(node_count);
    for (NodeId node = 0; node < node_count; ++node) {
      counts[node] = u64{reported[node]} * totals[graph.component_of[node]];
    }
    sink.per_node(counts);
    return;
  }

  for (NodeId node = 0; node < node_count; ++node)
    weights[graph.component_of[node]] += reported[node];
  std::vector<u32> totals = weight_below(graph.dag, weights, means);
  if (proper) leave_out_selves(totals, weights, graph);
  report_sizes(request, graph, totals, sink);
}

/// The arcs that the restrictions and the pattern leave open.
Adjacency open_arcs(const Queries& queries, unsigned threads) {
  const Traversal& traversal = queries.traversals().front();
  const auto& automaton = traversal.automaton;
  const bool codes = traversal.codes || queries.request().restrictions.cut;
  const auto layout = layout_of(*queries.graph().data(),
                                {.direction = traversal.direction, .codes = codes}, threads);
  const Adjacency& arcs = layout->push;

  Barriers barriers;
  barriers.use(queries, 0);
  if (barriers.empty() && (!automaton || (!codes && automaton->moves[0] != 0))) return arcs;
  const std::vector<u32> classes = automaton ? automaton->classes() : std::vector<u32>();
  return group_pairs(layout->node_count, [&](auto add) {
    for (NodeId tail = 0; tail < layout->node_count; ++tail) {
      for (EdgeIndex arc = arcs.offsets[tail]; arc < arcs.offsets[tail + 1]; ++arc) {
        const u32 code = arcs.codes.empty() ? 0 : arcs.codes[arc];
        if (automaton && automaton->moves[classes[code]] == 0) continue;
        if (barriers.admit(tail, arcs.neighbours[arc], code)) add(tail, arcs.neighbours[arc]);
      }
    }
  });
}

}  // namespace

std::string_view closure_obstacle(const Queries& queries) {
  const Request& request = queries.request();
  const Traversal& traversal = queries.traversals().front();
  if (queries.analysis() != Analysis::reach || traversal.limits) return "it knows no path lengths";
  if (!request.queries.empty() || request.sources.empty()) return "it is for plain sources";
  if (request.sources.size() > std::numeric_limits<u32>::max()) return "too many sources";
  const auto& automaton = traversal.automaton;
  if (automaton && automaton->state_count > 1 && !is_plus(*automaton)) {
    return "the pattern does not repeat one step";
  }
  return {};
}

u64 closure_bytes(const Queries& queries) {
  const GraphData& graph = *queries.graph().data();
  const bool both_ways = queries.traversals().front().direction == Direction::undirected;
  return (bytes_per_node + sweep_bytes_per_node) * graph.node_count +
         bytes_per_arc * graph.edge_count() * (both_ways ? 2 : 1);
}

u64 answer_by_closure(const Queries& queries, Sink& sink, ClosureMeans means) {
  const u64 fixed = closure_bytes(queries) - sweep_bytes_per_node * queries.graph().node_count();
  means.bytes -= fixed;
  report(queries, condense(open_arcs(queries, means.threads), means.threads, means.control), sink,
         means);
  return fixed + means.peak_bytes;
}

}  // namespace kleene
