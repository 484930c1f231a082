#include "engine/schedule.hpp"

#include <algorithm>

#include "engine/batch.hpp"

namespace kleene {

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
      Stretch* last = query > range.first ? &stretches_.back() : nullptr;
      if (last != nullptr && last->traversal == next.traversal &&
          last->own_bytes == next.own_bytes) {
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
  for (const auto& [traversal, demand] : demands_) {
    plans_.emplace(traversal, plan_traversal(queries_, demand, history, lease, budget));
  }
  std::vector<std::pair<LayoutKey, u64>> layouts;
  std::vector<QueryDemand> queries;
  queries.reserve(stretches_.size());
  for (const Stretch& stretch : stretches_) {
    const TraversalPlan& plan = plans_.at(stretch.traversal);
    const std::pair layout{plan.size.layout, plan.footprint.graph};
    const auto graph_key = static_cast<u64>(std::ranges::find(layouts, layout) - layouts.begin());
    if (graph_key == layouts.size()) layouts.push_back(layout);
    queries.push_back({.id = stretch.ids.first,
                       .graph_key = graph_key,
                       .traversal_key = stretch.traversal,
                       .graph_bytes = plan.footprint.graph,
                       .frontier_bytes = plan.footprint.frontier_per_query + stretch.own_bytes,
                       .scratch_bytes = plan.footprint.scratch,
                       .output_bytes = plan.footprint.output_per_query,
                       .count = stretch.ids.count,
                       .launch_limit = plan.batch_queries});
  }
  plan_batches(queries, budget, batches_);
}

bool Schedule::learn(const QueryGroup& batch, u64 rows, u64 arcs) {
  if (&batch == &batches_.groups.back() || std::next(&batch)->traversal_key != batch.traversal_key)
    return false;
  const TraversalPlan& plan = plan_of(batch);
  const Search& search = plan.search;
  const auto queries = static_cast<double>(batch.query_count);
  // Targets and patterns hide what a search went through, and a pull skips most arcs, so the
  // greater count is the truer. Any lane may have used all the arcs of its traversal.
  const double sharing =
      plan.size.plan.shape == Shape::lanes ? std::min<double>(plan.size.plan.width, queries) : 1;
  const double by_rows = static_cast<double>(rows) / search.profile.node_count;
  const double by_arcs = static_cast<double>(arcs) * sharing /
                         static_cast<double>(search.arc_count * search.state_count + 1);

  Findings& found = findings_[static_cast<u32>(batch.traversal_key)];
  found.queries += queries;
  found.rows += static_cast<double>(rows);
  found.reach += std::min(std::max(by_rows, by_arcs), queries);
  constexpr double tolerance = 4;
  const double planned = search.profile.reach_share * found.queries;
  return !search.reach_is_known || found.reach > tolerance * planned ||
         planned > tolerance * found.reach;
}

bool Schedule::had_room(const QueryGroup& batch, u64 rows) {
  const u64 room = plan_of(batch).size.plan.rows_per_query;
  if (room == 0 || rows <= room * batch.query_count) return true;
  findings_[static_cast<u32>(batch.traversal_key)].least_rows = rows / batch.query_count + 1;
  return false;
}

}  // namespace kleene
