// Nesting is solved once, for all queries together; what is left of each query is plain reach.
//
//     machine        the grammar as automata that call one another only where they truly nest
//     unfolding      the places that those may get to from the sources
//     reduction      a system of sets, which the device solves: where does each call return?
//     summary graph  the outermost automaton with edges past its calls, which the engine searches
#include "kleene/cfl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analysis/cfl/derivations.hpp"
#include "analysis/cfl/summary_graph.hpp"
#include "analysis/cfl/terminals.hpp"
#include "backend/cpu/host.hpp"
#include "core/bytes_text.hpp"
#include "engine/collector.hpp"
#include "engine/invocation.hpp"
#include "kleene/read.hpp"

namespace kleene {
namespace grammar {
namespace {

void check(const Request& request) {
  if (request.analysis != Analysis::reach) throw InputError("a grammar answers reach only");
  const auto check_common = [](const Restrictions& restrictions) {
    if (restrictions.limit || restrictions.pattern) {
      throw InputError("a grammar says which walks count: it takes no limit or pattern");
    }
  };
  check_common(request.restrictions);
  for (const Query& query : request.queries) {
    const Restrictions& own = query.restrictions;
    check_common(own);
    if (own.labels || own.avoid || own.cut) {
      throw InputError("the queries of a grammar share their labels, avoided nodes and cuts");
    }
  }
}

/// The budget is the device's, so it binds the host unless a GPU was asked for.
Means host_means(Invocation& call) {
  const u64 limit = call.engine().options.memory_bytes;
  const Device* asked = call.engine().devices.asked();
  const bool binds = limit != 0 && (asked == nullptr || asked->info().kind == DeviceKind::cpu);
  return {std::min(binds ? limit : ~u64{0}, free_host_bytes()), call.control()};
}

SetSolution solve(Invocation& call, const Graph& graph, const SetSystem& system) {
  if (system.wanted.empty()) return {};
  Report& report = call.report();
  Device& device = call.use(call.engine().devices.choose({}, report));
  Lease lease = device.lease(call.control());
  lease.residency().make_room(graph, {.working_bytes = lease.budget(graph)}, lease.budget(graph));
  SetSolution solution =
      lease.backend().solve_sets({system, lease.budget(graph), call.control()}, report.telemetry);
  ++report.batches;
  call.decisions().notes.push_back(fmt::format(
      "calls solved on {} in {} rounds and {}: {} sets of up to {} entries, {} callers, {} returns",
      device.name(), solution.rounds, bytes_text(solution.peak_bytes), system.set_count,
      system.column_count, system.members.size(), system.joins.size()));
  return solution;
}

SummaryGraph summarise(Invocation& call, const Queries& queries, const Walks& walks,
                       const Means& means) {
  std::vector<NodeId> seeds;
  for (std::size_t query = 0; query < queries.size(); ++query) {
    seeds.insert(seeds.end(), queries.seeds(query).begin(), queries.seeds(query).end());
  }
  Stopwatch w;
  const Unfolding cells = unfold(walks, seeds, means);
  fmt::print(stderr, "unfold {:.1f} ", w.ms());
  w = {};
  const Reduction reduction = reduce(cells, means.control);
  fmt::print(stderr, "reduce {:.1f} ", w.ms());
  w = {};
  call.decisions().notes.push_back(fmt::format(
      "the grammar has {} states and {} nested nonterminals, and unfolds to {} cells",
      walks.machine().states.size(), walks.machine().starts.size() - 1, cells.cell_count()));
  const SetSolution returns = solve(call, queries.graph(), reduction.system);
  fmt::print(stderr, "solve {:.1f} ", w.ms());
  w = {};
  SummaryGraph summary = summary_graph(walks.node_count(), cells, reduction, returns.sets, means);
  fmt::print(stderr, "summary {:.1f}\n", w.ms());
  w = {};
  call.decisions().notes.push_back(
      fmt::format("the queries are reach on a graph of {} nodes and {} edges that steps over calls",
                  summary.graph.node_count(), summary.graph.edge_count()));
  return summary;
}

Request request_on(const SummaryGraph& summary, const Request& request, NodeId node_count) {
  Request reach{.sources = request.sources,
                .queries = request.queries,
                .restrictions = {.to = request.restrictions.to},
                .output = request.output,
                .overrides = request.overrides};
  auto start = summary.starts.begin();
  for (NodeId& source : reach.sources) source = *start++;
  for (Query& query : reach.queries) {
    for (NodeId& seed : query.from) seed = *start++;
  }
  if (!reach.restrictions.to && summary.graph.node_count() > node_count) {
    std::vector<NodeId>& own = reach.restrictions.to.emplace(node_count);
    std::iota(own.begin(), own.end(), 0U);
  }
  return reach;
}

/// Leaves out the nodes that the user's graph lacks.
class OwnNodes final : public Sink {
 public:
  OwnNodes(NodeId count, Sink& next) : count_(count), next_(next) {}

  void rows(const Rows& rows) override { next_.rows(rows); }
  void summaries(std::size_t first, std::span<const Summary> all) override {
    next_.summaries(first, all);
  }
  void per_node(std::span<const u64> queries) override { next_.per_node(queries.first(count_)); }
  void count(u64 rows) override { next_.count(rows); }

 private:
  NodeId count_;
  Sink& next_;
};

void run(Invocation& call, const Graph& graph, const GrammarData& grammar, const Request& request,
         Sink& sink) {
  check(request);
  const Queries queries(graph, request);
  const Means means = host_means(call);
  Stopwatch w;
  const Walks walks(grammar, queries);
  fmt::print(stderr, "walks {:.1f} ", w.ms());
  w = {};
  const SummaryGraph summary = summarise(call, queries, walks, means);
  const Request reach = request_on(summary, request, graph.node_count());
  Derivations derivations(walks, queries, means, sink);
  OwnNodes own_nodes(graph.node_count(), request.paths ? derivations : sink);
  w = {};
  answer(call, Queries(summary.graph, reach), own_nodes);
  fmt::print(stderr, "answer {:.1f}\n", w.ms());
  w = {};
}

}  // namespace
}  // namespace grammar

Grammar Grammar::parse(std::string_view text, std::string_view name) {
  return Grammar(std::make_shared<const GrammarData>(parse_grammar({name, text})));
}

Grammar Grammar::read(const std::string& path) { return parse(read_text(path), path); }

std::vector<std::string> Grammar::warnings(const Graph& graph) const {
  return grammar::match_terminals(*data_, *graph.data()).warnings;
}

Report cfl(Engine& engine, const Graph& graph, const Grammar& grammar, const Request& request,
           Sink& sink, Control* control) {
  return timed_call(engine.state(), control, [&](Invocation& call) {
    grammar::run(call, graph, grammar.data(), request, sink);
  });
}

Answer cfl(Engine& engine, const Graph& graph, const Grammar& grammar, const Request& request,
           Control* control) {
  Collector collector;
  Report report = cfl(engine, graph, grammar, request, collector, control);
  return std::move(collector).finish(request.output, request.query_count(), std::move(report));
}

}  // namespace kleene
