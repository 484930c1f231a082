// Hands what batches found to the sink: in query order, and in bounded memory.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/device.hpp"
#include "engine/queries.hpp"
#include "kleene/plan/batching.hpp"

namespace kleene {

class Delivery {
 public:
  Delivery(const Queries& queries, Harvest harvest, Sink& sink);

  /// The next queries that may be solved in any order before `flush` is due. While windows have
  /// few rows, they grow past what is sure to fit.
  IdRange next_window(std::size_t first);
  /// If a batch that is not in order has more, its window must be dropped.
  bool can_hold(u64 rows) const;
  /// Forgets what the window has held. The next is sure to fit.
  void drop_window();
  bool is_dense() const { return sink_.device_matrix() != nullptr; }

  /// Takes from the solution all that is needed of it. It holds that back until `flush`, but for
  /// many rows that are `in_order`, which go straight to the sink.
  /// Counts for each node can also be taken from a solution that `has_rows`.
  void take(Solution& solution, bool has_rows, std::span<const std::size_t> members, bool in_order,
            Lease& lease, Telemetry& telemetry);
  /// The queries taken so far must leave no gap.
  void flush();
  void finish();

 private:
  /// Held rows of one query.
  struct Piece {
    std::size_t query;
    std::size_t first;
    std::size_t count;
  };

  /// The most of `most_held_rows` that a query can take.
  u64 hold_bound(std::size_t query) const;
  void clear_rows();
  void take_summaries(std::span<const Tally> tallies, std::span<const std::size_t> members);
  void hold(std::size_t query, const Rows& rows);

  const Queries& queries_;
  Harvest harvest_;
  Sink& sink_;
  /// The `integers` of one row: more than one for rules with several states.
  std::size_t row_words_ = 1;

  /// Windows are sized for one in this many of the rows that their queries could have.
  u64 thinning_ = 1;
  /// Of the last window, once there has been one.
  std::optional<u64> window_rows_;

  std::size_t first_summary_ = 0;
  std::vector<Summary> summaries_;
  std::vector<Piece> pieces_;
  std::vector<NodeId> nodes_;
  std::vector<i64> integers_;
  std::vector<double> reals_;
  std::vector<u64> per_node_;
  u64 count_ = 0;
};

}  // namespace kleene
