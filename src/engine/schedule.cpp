#include "engine/schedule.hpp"

#include <algorithm>

#include "engine/batch.hpp"

namespace kleene {
namespace {

/// Whole batches, and never so many that only a few queries are left: these would get a plan, and
/// on a GPU a kernel, of their own.
u64 queries_to_plan(const TraversalDemand& demand, const TraversalPlan& plan) {
  const u64 batches = std::max<u64>(demand.findings.horizon() / plan.batch_queries, 1);
  const u64 queries = batches * plan.batch_queries;
  return demand.query_count <= 2 * queries ? demand.query_count : queries;
}

}  // namespace

void Schedule::gather(std::span<const IdRange> pending) {
  stretches_.clear();
  demands_.clear();
  const u64 source_count = queries_.request().sources.size();
  for (const IdRange& range : pending) {
    const u64 end = range.first + range.count;
    for (u64 query = range.first; query < end;) {
      const u64 count = query < source_count ? std::min(end, source_count) - query : 1;
      const Stretch next{
          {query, count}, queries_.traversal_of(query), Batch::own_bytes(queries_, query)};
      Stretch* last = stretches_.empty() ? nullptr : &stretches_.back();
      if (last != nullptr && last->ids.first + last->ids.count == query &&
          last->traversal == next.traversal && last->own_bytes == next.own_bytes) {
        last->ids.count += count;
      } else {
        stretches_.push_back(next);
      }
      query += count;
    }
  }
  for (const Stretch& stretch : stretches_) {
    TraversalDemand& demand = demands_.try_emplace(stretch.traversal, pattern_).first->second;
    demand.traversal = stretch.traversal;
    demand.query_count += stretch.ids.count;
    demand.most_own_bytes = std::max(demand.most_own_bytes, stretch.own_bytes);
  }
  for (auto& [traversal, demand] : demands_) {
    if (const auto found = findings_.find(traversal); found != findings_.end())
      demand.findings = found->second;
  }
}

void Schedule::plan(const GraphHistory& history, const Lease& lease, u64 budget) {
  plans_.clear();
  later_.clear();
  std::map<u32, u64> places;
  for (const auto& [traversal, demand] : demands_) {
    plans_.emplace(traversal, plan_traversal(queries_, demand, history, lease, budget));
    places[traversal] = queries_to_plan(demand, plans_.at(traversal));
  }
  std::vector<std::pair<LayoutKey, u64>> layouts;
  std::vector<QueryDemand> queries;
  queries.reserve(stretches_.size());
  for (const Stretch& stretch : stretches_) {
    const auto [first, count] = stretch.ids;
    const u64 taken = std::min(count, places[stretch.traversal]);
    places[stretch.traversal] -= taken;
    if (taken < count) later_.push_back({first + taken, count - taken});
    if (taken == 0) continue;
    const TraversalPlan& plan = plans_.at(stretch.traversal);
    const std::pair layout{plan.size.layout, plan.footprint.graph};
    const auto graph_key = static_cast<u64>(std::ranges::find(layouts, layout) - layouts.begin());
    if (graph_key == layouts.size()) layouts.push_back(layout);
    queries.push_back({.id = first,
                       .graph_key = graph_key,
                       .traversal_key = stretch.traversal,
                       .graph_bytes = plan.footprint.graph,
                       .frontier_bytes = plan.footprint.frontier_per_query + stretch.own_bytes,
                       .scratch_bytes = plan.footprint.scratch,
                       .output_bytes = plan.footprint.output_per_query,
                       .count = taken,
                       .launch_limit = plan.batch_queries});
  }
  plan_batches(queries, budget, batches_);
}

bool Schedule::learn(const QueryGroup& batch, const BatchCounts& counts) {
  const auto key = static_cast<u32>(batch.traversal_key);
  const Traversal& traversal = queries_.traversals()[key];
  const TraversalPlan& plan = plan_of(batch);
  const Search& search = plan.search;
  const auto queries = static_cast<double>(batch.query_count);
  const double nodes = std::max(search.profile.node_count, 1U);
  // Targets and patterns hide what a search went through, and a pull skips most arcs, so the
  // greater count is the truer. Where rows cannot tell, any lane may have used all the arcs.
  const bool shared =
      plan.size.plan.shape == Shape::lanes && (traversal.targets || traversal.automaton);
  const double sharing = shared ? std::min<double>(plan.size.plan.width, queries) : 1;
  const double by_rows = static_cast<double>(counts.rows) / nodes;
  const double by_arcs = static_cast<double>(counts.arcs) * sharing /
                         static_cast<double>(search.arc_count * search.state_count + 1);

  Findings& found = findings_[key];
  found.queries += batch.query_count;
  found.rows += static_cast<double>(counts.rows);
  found.reach += std::min(std::max(by_rows, by_arcs), queries);
  found.widest =
      std::max(found.widest, std::min(static_cast<double>(counts.most_rows) / nodes, 1.0));
  found.least_rows = 0;

  // No plan is worth changing for one more batch.
  const TraversalDemand& demand = demands_.at(key);
  const u64 left = demand.query_count - (found.queries - demand.findings.queries);
  if (left <= batch.query_count) return false;
  constexpr double tolerance = 4;
  const double planned = search.profile.reach_share + 1 / nodes;
  const double seen = found.mean_reach() + 1 / nodes;
  return !search.reach_is_known || seen > tolerance * planned || planned > tolerance * seen;
}

bool Schedule::had_room(const QueryGroup& batch, u64 rows) {
  const u64 room = plan_of(batch).size.plan.rows_per_query;
  if (room == 0 || rows <= room * batch.query_count) return true;
  findings_[static_cast<u32>(batch.traversal_key)].least_rows = rows / batch.query_count + 1;
  return false;
}

}  // namespace kleene
