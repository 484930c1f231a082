// A fact that may hold is reach from the nodes that generate it, avoiding those that kill it.
//
// A fact that must hold is the complement of where it may fail: reach from the nodes that kill it
// or have no predecessor, avoiding those that generate it. The least solution of the one is the
// greatest of the other.
#include "kleene/dataflow.hpp"

#include <algorithm>

#include "analysis/barriers.hpp"
#include "analysis/dataflow/bit_vectors.hpp"
#include "analysis/dataflow/complement.hpp"
#include "engine/collector.hpp"
#include "engine/invocation.hpp"
#include "graph/graph_data.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

/// Every fact starts from every node without a predecessor, so facts go in groups.
constexpr std::size_t most_seeds = std::size_t{1} << 23;

Request without_queries(const DataflowRequest& request) {
  return {.restrictions = request.restrictions,
          .direction = request.direction,
          .output = request.output,
          .paths = request.paths,
          .overrides = request.overrides};
}

Request may_hold(const DataflowRequest& request) {
  Request reach = without_queries(request);
  for (const Fact& fact : request.facts) {
    Query& query = reach.queries.emplace_back(Query{fact.name, fact.gen});
    if (fact.kill.empty()) continue;
    auto& avoid = query.restrictions.avoid.emplace(fact.kill);
    if (const auto& shared = request.restrictions.avoid) {
      avoid.insert(avoid.end(), shared->begin(), shared->end());
    }
  }
  return reach;
}

/// The nodes that no open edge enters, and so the avoided ones too.
std::vector<NodeId> entry_nodes(const Queries& queries) {
  const GraphData& graph = *queries.graph().data();
  const Request& request = queries.request();
  Barriers barriers;
  barriers.use(queries, 0);
  const Adjacency& edges = graph.edges;
  std::vector<bool> entered(graph.node_count);
  for (NodeId src = 0; src < graph.node_count; ++src) {
    for (EdgeIndex edge = edges.offsets[src]; edge < edges.offsets[src + 1]; ++edge) {
      const NodeId dst = edges.neighbours[edge];
      const u32 code = edges.codes.empty() ? 0 : edges.codes[edge];
      if (request.direction != Direction::reverse && barriers.admit(src, dst, code)) {
        entered[dst] = true;
      }
      if (request.direction != Direction::forward && barriers.admit(dst, src, code + 1)) {
        entered[src] = true;
      }
    }
  }
  std::vector<NodeId> entries;
  for (NodeId node = 0; node < graph.node_count; ++node) {
    if (!entered[node]) entries.push_back(node);
  }
  return entries;
}

Query may_fail(const Fact& fact, const std::vector<NodeId>& entries) {
  Query query{fact.name, entries};
  query.from.insert(query.from.end(), fact.kill.begin(), fact.kill.end());
  auto& gen = query.restrictions.avoid.emplace(fact.gen);
  std::ranges::sort(gen);
  std::erase_if(query.from, [&](NodeId node) { return std::ranges::binary_search(gen, node); });
  return query;
}

void answer_must(Invocation& call, const Graph& graph, const DataflowRequest& request,
                 const std::vector<NodeId>& entries, Sink& sink) {
  Request reach = without_queries(request);
  Complement complement(graph.node_count(), request.restrictions.to, request.output, sink);
  const std::size_t group = most_seeds / (entries.size() + 1) + 1;
  for (std::size_t first = 0; first < request.facts.size(); first += group) {
    reach.queries.clear();
    for (std::size_t at = first; at < std::min(first + group, request.facts.size()); ++at) {
      reach.queries.push_back(may_fail(request.facts[at], entries));
    }
    answer(call, Queries(graph, reach), complement);
    complement.end_group(reach.queries.size());
  }
  complement.finish();
}

void answer_facts(Invocation& call, const Graph& graph, const DataflowRequest& request,
                  Sink& sink) {
  if (request.must && request.paths) {
    throw InputError("a fact that must hold has no one path as its witness");
  }
  if (request.must && (request.restrictions.limit || request.restrictions.pattern)) {
    throw InputError("a fact that must hold does so on every path: it takes no limit or pattern");
  }
  // This checks every fact before the sink takes anything.
  const Request reach = may_hold(request);
  const Queries facts(graph, reach);
  Request plain = without_queries(request);
  plain.queries.emplace_back();
  const Queries shared(graph, plain);

  const std::vector<NodeId> entries = request.must ? entry_nodes(shared) : std::vector<NodeId>();
  if (suits_bit_vectors(request, *graph.data(), entries.size(), call.control()) &&
      answer_by_bit_vectors(call, request, shared, entries, sink)) {
    return;
  }
  request.must ? answer_must(call, graph, request, entries, sink) : answer(call, facts, sink);
}

}  // namespace

Report dataflow(Engine& engine, const Graph& graph, const DataflowRequest& request, Sink& sink,
                Control* control) {
  // Only this way leads through the result cache.
  if (!request.must && !suits_bit_vectors(request, *graph.data(), 0, control)) {
    return engine.run(graph, may_hold(request), sink, control);
  }
  return timed_call(engine.state(), control,
                    [&](Invocation& call) { answer_facts(call, graph, request, sink); });
}

Answer dataflow(Engine& engine, const Graph& graph, const DataflowRequest& request,
                Control* control) {
  Collector collector;
  Report report = dataflow(engine, graph, request, collector, control);
  return std::move(collector).finish(request.output, request.facts.size(), std::move(report));
}

}  // namespace kleene
