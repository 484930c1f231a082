#include "kleene/plan/batching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "plan/checked.hpp"

namespace kleene {
namespace {

using std::uint64_t;

void require_distinct_ids(std::span<const QueryDemand> queries, std::vector<std::size_t>& order) {
  std::ranges::sort(order, {}, [&](std::size_t at) { return queries[at].id; });
  for (std::size_t at = 1; at < order.size(); ++at) {
    const QueryDemand& before = queries[order[at - 1]];
    const uint64_t id = queries[order[at]].id;
    if (id - before.id < before.count) {
      throw PlanError(Refusal::duplicate_query,
                      fmt::format("query id {} is used twice; give each query its own", id));
    }
  }
}

/// Fills launches one after another with queries that arrive in the plan's order.
class Packer {
 public:
  Packer(uint64_t budget, BatchPlan& plan) : budget_(budget), plan_(plan) {}

  void add(const QueryDemand& query) {
    const uint64_t each = checked_sum(query.frontier_bytes, query.output_bytes);
    const uint64_t alone = checked_sum(query.graph_bytes, query.scratch_bytes, each);
    if (alone > budget_) {
      throw MemoryError(
          fmt::format("query {} needs {} bytes by itself and the budget is {}; raise the budget",
                      query.id, alone, budget_));
    }
    IdRange rest{query.id, query.count};
    while (rest.count > 0) {
      if (room_for(query, each) == 0) open(query);
      const uint64_t taken = std::min(rest.count, room_for(query, each));
      scratch_ = std::max(scratch_, query.scratch_bytes);
      limit_ = std::min(limit_, limit_of(query));
      own_bytes_ += taken * each;
      QueryGroup& group = plan_.groups.back();
      group.query_count = checked_sum(group.query_count, taken);
      group.bytes = query.graph_bytes + scratch_ + own_bytes_;
      ++group.range_count;
      plan_.ranges.push_back({rest.first, taken});
      plan_.peak_bytes = std::max(plan_.peak_bytes, group.bytes);
      rest = {rest.first + taken, rest.count - taken};
    }
  }

 private:
  static uint64_t limit_of(const QueryDemand& query) {
    return std::max<uint64_t>(query.launch_limit, 1);
  }

  /// How many such queries the open launch can still take.
  uint64_t room_for(const QueryDemand& query, uint64_t each) const {
    if (plan_.groups.empty()) return 0;
    const QueryGroup& group = plan_.groups.back();
    const uint64_t limit = std::min(limit_, limit_of(query));
    if (group.graph_key != query.graph_key || group.traversal_key != query.traversal_key ||
        group.query_count >= limit) {
      return 0;
    }
    const uint64_t free = budget_ - query.graph_bytes - std::max(scratch_, query.scratch_bytes);
    if (free < own_bytes_) return 0;
    const uint64_t places = limit - group.query_count;
    return each == 0 ? places : std::min(places, (free - own_bytes_) / each);
  }

  void open(const QueryDemand& query) {
    plan_.groups.push_back({.graph_key = query.graph_key,
                            .traversal_key = query.traversal_key,
                            .first_range = plan_.ranges.size()});
    scratch_ = own_bytes_ = 0;
    limit_ = limit_of(query);
  }

  uint64_t budget_;
  BatchPlan& plan_;
  // Of the open launch.
  uint64_t scratch_ = 0;
  uint64_t own_bytes_ = 0;
  uint64_t limit_ = 0;
};

}  // namespace

void plan_batches(std::span<const QueryDemand> queries, uint64_t budget_bytes, BatchPlan& plan) {
  if (budget_bytes == 0) {
    throw PlanError(Refusal::zero_budget, "the memory budget is 0 bytes; give a positive one");
  }
  plan = {.groups = std::move(plan.groups),
          .ranges = std::move(plan.ranges),
          .order = std::move(plan.order)};
  plan.groups.clear();
  plan.ranges.clear();
  plan.order.clear();
  for (std::size_t at = 0; at < queries.size(); ++at) {
    if (queries[at].count > 0) plan.order.push_back(at);
  }
  require_distinct_ids(queries, plan.order);
  std::ranges::sort(plan.order, {}, [&](std::size_t at) {
    return std::tie(queries[at].graph_key, queries[at].traversal_key, queries[at].id);
  });

  Packer packer(budget_bytes, plan);
  uint64_t query_count = 0;
  const QueryDemand* previous = nullptr;
  for (const std::size_t at : plan.order) {
    const QueryDemand& query = queries[at];
    const bool cold = previous == nullptr || previous->graph_key != query.graph_key;
    if (cold) {
      ++plan.cold_uploads;
      plan.cold_upload_bytes = checked_sum(plan.cold_upload_bytes, query.graph_bytes);
    } else if (previous->graph_bytes != query.graph_bytes) {
      throw PlanError(Refusal::two_graph_sizes,
                      fmt::format("graph key {} stands for both {} and {} bytes; give each graph "
                                  "its own key",
                                  query.graph_key, previous->graph_bytes, query.graph_bytes));
    }
    plan.upload_bytes_avoided =
        checked_sum(plan.upload_bytes_avoided,
                    checked_product(query.count - (cold ? 1 : 0), query.graph_bytes));
    query_count = checked_sum(query_count, query.count);
    packer.add(query);
    previous = &query;
  }
  plan.warm_reuses = query_count - plan.cold_uploads;
  plan.launches_avoided = plan.host_waits_avoided = query_count - plan.launch_count();
}

}  // namespace kleene
