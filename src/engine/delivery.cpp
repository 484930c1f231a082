#include "engine/delivery.hpp"

#include <algorithm>

#include "core/vectors.hpp"
#include "engine/values.hpp"
#include "language/rules/kernel.hpp"

namespace kleene {
namespace {

/// The most rows or summaries that wait for an earlier query.
constexpr u64 most_held_rows = 1 << 22;
constexpr u64 most_held_summaries = 1 << 16;
/// So few rows are copied, which frees the device for other threads while the sink works.
constexpr u64 few_rows = 1 << 16;

}  // namespace

Delivery::Delivery(const Queries& queries, Harvest harvest, Sink& sink)
    : queries_(queries), harvest_(harvest), sink_(sink) {
  if (queries.kernel() != nullptr) row_words_ = queries.kernel()->state_count();
  if (harvest == Harvest::per_node) per_node_.resize(queries.graph().node_count());
}

std::size_t Delivery::reorder_limit() const {
  if (harvest_ == Harvest::tallies || harvest_ == Harvest::per_node) return most_held_summaries;
  u64 most_rows = 1;
  for (const Traversal& traversal : queries_.traversals()) {
    u64 rows = queries_.graph().node_count();
    if (harvest_ == Harvest::state_rows) {
      rows *= traversal.state_count();
    } else if (traversal.targets) {
      rows = std::min(rows, traversal.target_bound);
    }
    most_rows = std::max(most_rows, rows * row_words_);
  }
  return std::max<u64>(most_held_rows / most_rows, 1);
}

void Delivery::take(Solution& solution, std::span<const std::size_t> members, bool in_order,
                    Lease& lease, Telemetry& telemetry) {
  const u64 rows = rows_of(solution.tallies());
  count_ += rows;
  if (harvest_ == Harvest::per_node) {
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
