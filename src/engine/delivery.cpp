#include "engine/delivery.hpp"

#include <algorithm>

#include "core/vectors.hpp"
#include "engine/values.hpp"
#include "language/rules/kernel.hpp"

namespace kleene {
namespace {

/// The most rows, and queries, that wait for an earlier query.
constexpr u64 most_held_rows = 1 << 22;
constexpr u64 most_held_queries = 1 << 16;
/// So few rows are copied, which frees the device for other threads while the sink works.
constexpr u64 few_rows = 1 << 16;

}  // namespace

Delivery::Delivery(const Queries& queries, Harvest harvest, Sink& sink)
    : queries_(queries), harvest_(harvest), sink_(sink) {
  if (queries.kernel() != nullptr) row_words_ = queries.kernel()->state_count();
  if (harvest == Harvest::per_node) per_node_.resize(queries.graph().node_count());
}

u64 Delivery::hold_bound(std::size_t query) const {
  if (harvest_ < Harvest::rows) return 0;
  u64 rows = queries_.graph().node_count();
  if (harvest_ == Harvest::state_rows) {
    rows *= queries_.traversals()[queries_.traversal_of(query)].state_count();
  } else if (const auto& to = queries_.restriction(query, &Restrictions::to)) {
    rows = std::min<u64>(rows, to->size());
  }
  return rows * row_words_;
}

IdRange Delivery::next_window(std::size_t first) {
  if (queries_.traversals().size() == 1) return {first, queries_.size() - first};
  if (window_rows_ && *window_rows_ * row_words_ <= most_held_rows / 8)
    thinning_ = std::min(4 * thinning_, most_held_rows);
  window_rows_ = 0;

  // Queries that share a traversal are solved in order, however many they are.
  std::size_t alike = std::max(first + 1, queries_.request().sources.size());
  while (alike < queries_.size() && queries_.traversal_of(alike) == queries_.traversal_of(first))
    ++alike;
  const std::size_t last = std::min<std::size_t>(queries_.size(), first + most_held_queries);
  std::size_t mixed = first;
  for (u64 rows = 0; mixed < last; ++mixed) {
    rows += hold_bound(mixed);
    if (rows / thinning_ > most_held_rows) break;
  }
  return {first, std::max(alike, mixed) - first};
}

bool Delivery::can_hold(u64 rows) const {
  return harvest_ < Harvest::rows || (nodes_.size() + rows) * row_words_ <= most_held_rows;
}

void Delivery::drop_window() {
  clear_rows();
  thinning_ = 1;
  window_rows_.reset();
}

void Delivery::take(Solution& solution, bool has_rows, std::span<const std::size_t> members,
                    bool in_order, Lease& lease, Telemetry& telemetry) {
  const u64 rows = rows_of(solution.tallies());
  count_ += rows;
  window_rows_ = window_rows_.value_or(0) + rows;
  if (harvest_ == Harvest::per_node && has_rows) {
    solution.drain(
        [&](const Rows& found) {
          for (const NodeId node : found.nodes) ++per_node_[node];
        },
        telemetry);
  } else if (harvest_ == Harvest::per_node) {
    solution.add_per_node(per_node_, telemetry);
  } else if (harvest_ == Harvest::tallies) {
    if (queries_.request().output == Output::summary) take_summaries(solution.tallies(), members);
  } else if (DeviceMatrix* matrix = sink_.device_matrix();
             matrix != nullptr && solution.write_dense(*matrix, members, telemetry)) {
    for (const std::size_t query : members) matrix->written[query] = true;
  } else if (!in_order || rows <= few_rows) {
    solution.drain([&](const Rows& found) { hold(members[found.query], found); }, telemetry);
  } else {
    solution.drain(
        [&](Rows found) {
          found.query = members[found.query];
          lease.while_in_sink([&] { sink_.rows(found); });
        },
        telemetry);
  }
}

void Delivery::take_summaries(std::span<const Tally> tallies,
                              std::span<const std::size_t> members) {
  summaries_.resize(std::max(summaries_.size(), members.back() + 1 - first_summary_));
  for (std::size_t lane = 0; lane < members.size(); ++lane) {
    summaries_[members[lane] - first_summary_] = summary_of(tallies[lane], queries_, members[lane]);
  }
}

void Delivery::hold(std::size_t query, const Rows& rows) {
  pieces_.push_back({query, nodes_.size(), rows.nodes.size()});
  append(nodes_, rows.nodes);
  append(integers_, rows.integers);
  append(reals_, rows.reals);
}

void Delivery::flush() {
  if (!summaries_.empty()) sink_.summaries(first_summary_, summaries_);
  first_summary_ += summaries_.size();
  summaries_.clear();

  std::ranges::sort(pieces_, {},
                    [](const Piece& piece) { return std::pair(piece.query, piece.first); });
  for (const auto [query, first, count] : pieces_) {
    sink_.rows({query, slice(nodes_, first, count),
                slice(integers_, first * row_words_, count * row_words_),
                slice(reals_, first, count)});
  }
  clear_rows();
}

void Delivery::clear_rows() {
  pieces_.clear();
  nodes_.clear();
  integers_.clear();
  reals_.clear();
}

void Delivery::finish() {
  if (harvest_ == Harvest::per_node) {
    sink_.per_node(per_node_);
  } else if (harvest_ == Harvest::tallies && queries_.request().output == Output::count) {
    sink_.count(count_);
  }
}

}  // namespace kleene
