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
    TraversalDemand& demand = demands_[stretch.traversal];
    demand = {.traversal = stretch.traversal,
              .query_count = demand.query_count + stretch.ids.count,
              .most_own_bytes = std::max(demand.most_own_bytes, stretch.own_bytes),
              .harvest = harvest_,
              .long_run = long_run_};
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

}  // namespace kleene
