#include "analysis/dataflow/complement.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/vectors.hpp"

namespace kleene {

Complement::Complement(NodeId node_count, const std::optional<std::vector<NodeId>>& to,
                       Output output, Sink& sink)
    : output_(output), sink_(sink), reached_by_(output == Output::per_node ? node_count : 0) {
  if (to) {
    nodes_ = *to;
    sort_unique(nodes_);
  } else {
    nodes_.resize(node_count);
    std::iota(nodes_.begin(), nodes_.end(), 0U);
  }
}

/// Ends every query before this one, with the nodes after its last row.
void Complement::list_up_to(std::size_t query) {
  for (; query_ < query; ++query_, place_ = 0) {
    if (place_ < nodes_.size()) sink_.rows({query_, std::span(nodes_).subspan(place_)});
  }
}

void Complement::rows(const Rows& rows) {
  list_up_to(earlier_ + rows.query);
  missed_.clear();
  for (const NodeId reached : rows.nodes) {
    for (; nodes_[place_] != reached; ++place_) missed_.push_back(nodes_[place_]);
    ++place_;
  }
  if (!missed_.empty()) sink_.rows({query_, missed_});
}

void Complement::summaries(std::size_t first_query, std::span<const Summary> summaries) {
  std::vector<Summary> missed(summaries.begin(), summaries.end());
  for (Summary& summary : missed) summary.reached = nodes_.size() - summary.reached;
  sink_.summaries(earlier_ + first_query, missed);
}

void Complement::per_node(std::span<const std::uint64_t> queries) {
  std::ranges::transform(queries, reached_by_, reached_by_.begin(), std::plus());
}

void Complement::end_group(std::size_t query_count) {
  earlier_ += query_count;
  if (output_ == Output::rows) list_up_to(earlier_);
}

void Complement::finish() {
  if (output_ == Output::count) sink_.count(earlier_ * nodes_.size() - reached_);
  if (output_ == Output::per_node) {
    for (const NodeId node : nodes_) reached_by_[node] = earlier_ - reached_by_[node];
    sink_.per_node(reached_by_);
  }
}

}  // namespace kleene
