#include "backend/cpu/solution.hpp"

#include <algorithm>

namespace kleene::cpu {

HostSolution::HostSolution(const Layout& layout, const Job& job, unsigned searches)
    : real_(job.plan.values == ValueKind::real),
      row_words_(row_words(size_of_rules(job.rules.kernel))),
      to_user_(layout.to_user),
      tallies_(job.query_count),
      rows_(job.harvest >= Harvest::rows ? job.query_count : 0),
      memory_(searches),
      per_node_(job.harvest == Harvest::per_node ? searches : 0, NodeCounts(layout.node_count)) {
  if (job.plan.rows_per_query != 0) room_.emplace(job.plan.rows_per_query * job.query_count);
}

Yield HostSolution::yield(u32 first_query, u32 lane_count, unsigned search) {
  return {
      std::span(tallies_).subspan(first_query, lane_count),
      rows_.empty() ? std::span<QueryRows>() : std::span(rows_).subspan(first_query, lane_count),
      per_node_.empty() ? nullptr : &per_node_[search], &memory_[search],
      room_ ? &*room_ : nullptr};
}

void HostSolution::move_queries(std::span<const u32> places) {
  const auto move = [&]<class T>(std::vector<T>& answers) {
    std::vector<T> moved(answers.size());
    for (u64 query = 0; query < answers.size(); ++query)
      moved[places[query]] = std::move(answers[query]);
    answers = std::move(moved);
  };
  move(tallies_);
  move(rows_);
}

u64 HostSolution::bytes() const {
  u64 bytes = tallies_.size() * sizeof(Tally) + rows_.size() * sizeof(QueryRows);
  for (const QueryRows& rows : rows_)
    bytes += rows.nodes.size() * sizeof(NodeId) + rows.keys.size() * sizeof(i64);
  for (const NodeCounts& counts : per_node_) bytes += counts.bytes();
  return bytes;
}

void HostSolution::add_per_node(std::span<u64> counts, Telemetry& /*telemetry*/) {
  for (const NodeCounts& own : per_node_) {
    own.for_each(
        [&](NodeId node, u32 count) { counts[to_user_.empty() ? node : to_user_[node]] += count; });
  }
}

void HostSolution::drain(const std::function<void(const Rows&)>& take, Telemetry& /*telemetry*/) {
  constexpr u64 most_rows = 1U << 16;
  std::vector<double> reals;
  for (u64 query = 0; query < rows_.size(); ++query) {
    const QueryRows& all = rows_[query];
    for (u64 first = 0; first < all.nodes.size(); first += most_rows) {
      Rows rows{query, all.nodes.subspan(first, std::min(most_rows, all.nodes.size() - first))};
      if (!all.keys.empty())
        rows.integers = all.keys.subspan(first * row_words_, rows.nodes.size() * row_words_);
      if (real_) {
        reals.resize(rows.integers.size());
        std::ranges::transform(rows.integers, reals.begin(), real_of_key);
        rows.integers = {};
        rows.reals = reals;
      }
      take(rows);
    }
  }
}

}  // namespace kleene::cpu
