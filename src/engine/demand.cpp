#include "engine/demand.hpp"

#include <cmath>

#include "engine/values.hpp"
#include "graph/graph_data.hpp"
#include "graph/layout_cache.hpp"
#include "language/rules/kernel.hpp"

namespace kleene {
namespace {

ProgramKind program_kind(const rules::Kernel* kernel) {
  if (kernel == nullptr) return ProgramKind::built_in;
  return kernel->keyed ? ProgramKind::keyed_rules : ProgramKind::cell_rules;
}

/// Judged from a few, evenly spread.
bool have_same_seeds(const Queries& queries) {
  constexpr std::size_t samples = 8;
  if (queries.size() < samples) return false;
  for (std::size_t sample = 1; sample < samples; ++sample) {
    const std::size_t query = sample * (queries.size() - 1) / (samples - 1);
    if (!std::ranges::equal(queries.seeds(0), queries.seeds(query))) return false;
  }
  return true;
}

/// A limit on hops, judged by the first query, bounds how much of the graph a search reaches.
GraphProfile profile_within_limit(const Queries& queries, const Traversal& traversal) {
  GraphProfile profile = profile_of(*queries.graph().data());
  const bool counts_hops = queries.analysis() != Analysis::distances && queries.kernel() == nullptr;
  if (!traversal.limits || !counts_hops || profile.edge_count == 0) return profile;
  const auto hops = static_cast<double>(limit_key(queries, 0));
  const double degree = static_cast<double>(profile.edge_count) / profile.node_count *
                        (traversal.direction == Direction::undirected ? 2 : 1);
  // After the first hop, a search meets each node as often as that has edges.
  const double growth = std::max(degree * profile.skew, 2.0);
  const double ball =
      static_cast<double>(queries.seeds(0).size()) * degree * std::pow(growth, hops - 1);
  if (ball < profile.reach_share * profile.node_count)
    profile.reach_share = ball / profile.node_count;
  return profile;
}

}  // namespace

LayoutKey plain_layout(const Queries& queries, const Traversal& traversal) {
  return {.direction = traversal.direction,
          .weights = queries.analysis() == Analysis::distances,
          .codes = traversal.codes};
}

Search search_of(const Queries& queries, const TraversalDemand& demand,
                 const GraphHistory::Totals& history) {
  const GraphData& graph = *queries.graph().data();
  const Traversal& traversal = queries.traversals()[demand.traversal];
  const auto as_double = [](auto weight) { return static_cast<double>(weight); };
  GraphProfile profile = profile_within_limit(queries, traversal);
  const Findings& found = demand.findings;
  if (found.queries > 0) profile.reach_share = found.mean_reach();
  return {.analysis = queries.analysis(),
          .query_count = demand.query_count,
          .profile = profile,
          .arc_count = layout_size(graph, plain_layout(queries, traversal)).arc_count,
          .state_count = traversal.state_count(),
          .limits = traversal.limits,
          .real = queries.real(),
          .ordered = queries.ordered(),
          .max_weight = std::visit(as_double, graph.weight_range.max),
          .least_values = history.least_values,
          .program = program_kind(queries.kernel()),
          .same_seeds = have_same_seeds(queries),
          .every_row = demand.harvest >= Harvest::rows && !traversal.targets,
          .reach_is_known = found.queries > 0};
}

}  // namespace kleene
