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
#include "analysis/cfl/returns.hpp"
#include "analysis/cfl/summary_graph.hpp"
#include "analysis/cfl/terminals.hpp"
#include "engine/collector.hpp"
#include "engine/invocation.hpp"

namespace kleene {
namespace grammar {
namespace {

/// Consecutive queries that may take the same edges, and so share their calls.
struct Group {
  std::size_t first = 0;
  std::size_t end = 0;
};

Group group_from(const Queries& queries, std::size_t first) {
  std::size_t end = first + 1;
  while (end < queries.size() && queries.share_barriers(first, end)) ++end;
  return {first, end};
}

void check(const Request& request) {
  if (request.analysis != Analysis::reach || request.rules) {
    throw InputError("a grammar answers reach only");
  }
  const auto check_restrictions = [](const Restrictions& restrictions) {
    if (restrictions.limit || restrictions.pattern) {
      throw InputError("a grammar says which walks count: it takes no limit or pattern");
    }
  };
  check_restrictions(request.restrictions);
  for (const Query& query : request.queries) check_restrictions(query.restrictions);
}

/// The budget is the device's, so it binds the host unless a GPU was asked for.
Means host_means(Invocation& call) {
  const u64 limit = call.engine().options.memory_bytes;
  const Device* asked = call.engine().devices.asked();
  const bool binds = limit != 0 && (asked == nullptr || asked->info().kind == DeviceKind::cpu);
  return {std::min(binds ? limit : ~u64{0}, free_host_bytes()), call.control()};
}

struct Nesting {
  SummaryGraph summary;
  /// For witnesses only.
  std::optional<Calls> calls{};
};

Nesting summarise(Invocation& call, const Queries& queries, Group group, const Walks& walks,
                  const Means& means) {
  std::vector<NodeId> seeds;
  for (std::size_t query = group.first; query < group.end; ++query) {
    seeds.insert(seeds.end(), queries.seeds(query).begin(), queries.seeds(query).end());
  }
  Stopwatch stage;
  const auto note = [&](const std::string& text) {
    const double ms = std::exchange(stage, {}).ms();
    if (group.first == 0) call.decisions().notes.push_back(fmt::format("{} ({:.1f} ms)", text, ms));
  };

  const Unfolding cells = unfold(walks, seeds, means);
  note(fmt::format("grammar: {} states in {} automata unfold to {} cells",
                   walks.machine().states.size(), walks.machine().starts.size(),
                   cells.cell_count()));
  const bool paths = queries.request().paths;
  const Reduction reduction = reduce(cells, paths, means.control);
  const SetSystem& system = reduction.system;
  note(fmt::format("they reduce to {} sets of up to {} entries, with {} calls and {} returns",
                   system.set_count, system.column_count, system.members.size(),
                   system.joins.size()));
  SetSolution returns;
  if (!system.wanted.empty()) {
    returns = paths ? trace_returns(call, system, means, cells.bytes())
                    : match_returns(call, queries.graph(), system, cells.bytes());
    note(fmt::format("{} matches them in {} rounds",
                     paths ? "for witnesses, the host" : call.report().device, returns.rounds));
  }
  SummaryGraph summary = summary_graph(cells, reduction, returns.sets, means);
  note(fmt::format("what is left is reach, on {} nodes and {} edges that step over the calls",
                   summary.graph.node_count(), summary.graph.edge_count()));
  if (!paths) return {std::move(summary)};
  return {std::move(summary), Calls(cells, reduction, returns.gains, means)};
}

std::optional<std::vector<NodeId>> targets_on(const SummaryGraph& summary,
                                              const std::optional<std::vector<NodeId>>& to) {
  if (!to) return std::nullopt;
  std::vector<NodeId> targets;
  for (const NodeId node : *to) {
    const auto found = std::ranges::lower_bound(summary.ends, node);
    if (found == summary.ends.end() || *found != node) continue;
    targets.push_back(static_cast<NodeId>(found - summary.ends.begin()));
  }
  return targets;
}

Request request_on(const SummaryGraph& summary, const Queries& queries, Group group) {
  const Request& request = queries.request();
  Request reach{.restrictions = {.to = targets_on(summary, request.restrictions.to)},
                .output = request.output,
                .overrides = request.overrides};
  if (!reach.restrictions.to && summary.graph.node_count() > summary.ends.size()) {
    std::vector<NodeId>& ends = reach.restrictions.to.emplace(summary.ends.size());
    std::iota(ends.begin(), ends.end(), 0U);
  }
  auto start = summary.starts.begin();
  for (std::size_t query = group.first; query < group.end; ++query) {
    const Query* own = queries.explicit_query(query);
    if (own == nullptr) {
      reach.sources.push_back(*start++);
      continue;
    }
    Query& copy = reach.queries.emplace_back(
        Query{own->name, own->from, {.to = targets_on(summary, own->restrictions.to)}});
    for (NodeId& seed : copy.from) seed = *start++;
  }
  return reach;
}

/// Over all groups.
struct Totals {
  u64 count = 0;
  std::vector<u64> per_node{};
};

/// Turns a group's answer on its summary graph into the user's nodes and queries.
class Translation final : public Sink {
 public:
  Translation(const SummaryGraph& summary, Group group, Totals& totals, Sink& next)
      : ends_(summary.ends), first_(group.first), totals_(totals), next_(next) {}

  void rows(const Rows& rows) override {
    // Rising numbers that end this low are 0, 1, 2 and so on.
    if (ends_.empty() || ends_.back() == ends_.size() - 1) {
      return next_.rows({first_ + rows.query, rows.nodes});
    }
    nodes_.resize(rows.nodes.size());
    std::ranges::transform(rows.nodes, nodes_.begin(), [&](NodeId end) { return ends_[end]; });
    next_.rows({first_ + rows.query, nodes_});
  }
  void summaries(std::size_t first, std::span<const Summary> summaries) override {
    next_.summaries(first_ + first, summaries);
  }
  void per_node(std::span<const u64> queries) override {
    for (NodeId end = 0; end < ends_.size(); ++end) totals_.per_node[ends_[end]] += queries[end];
  }
  void count(u64 rows) override { totals_.count += rows; }

 private:
  std::span<const NodeId> ends_;
  std::size_t first_;
  Totals& totals_;
  Sink& next_;
  std::vector<NodeId> nodes_;
};

void run(Invocation& call, const Graph& graph, const GrammarData& grammar, const Request& request,
         Sink& sink) {
  check(request);
  const Queries queries(graph, request);
  const Means means = host_means(call);
  const Stopwatch reading;
  const auto arcs = arcs_of(*graph.data(), grammar, request.direction);
  call.report().prepare_ms += reading.ms();

  Totals totals;
  if (request.output == Output::per_node) totals.per_node.resize(graph.node_count());
  for (Group group; group.end < queries.size();) {
    group = group_from(queries, group.end);
    const Walks walks(*arcs, queries, group.first);
    const auto [summary, calls] = summarise(call, queries, group, walks, means);
    std::optional<Derivations> derivations;
    if (calls) derivations.emplace(walks, *calls, queries, means, sink);
    Translation translation(summary, group, totals, derivations ? *derivations : sink);
    const Request reach = request_on(summary, queries, group);
    answer(call, Queries(summary.graph, reach), translation);
  }
  if (call.report().device == "cpu") call.note_memory(means.peak_bytes);
  if (request.output == Output::per_node) sink.per_node(totals.per_node);
  if (request.output == Output::count) sink.count(totals.count);
}

}  // namespace
}  // namespace grammar

Grammar Grammar::parse(std::string_view text, std::string_view name) {
  return Grammar(std::make_shared<const GrammarData>(parse_grammar({name, text})));
}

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
