// Hands what batches found to the sink: in query order, and in bounded memory.
#pragma once

#include <span>
#include <vector>

#include "engine/device.hpp"
#include "engine/queries.hpp"

namespace kleene {

class Delivery {
 public:
  Delivery(const Queries& queries, Harvest harvest, Sink& sink);

  /// How many consecutive queries may be solved in any order before `flush` is due.
  std::size_t reorder_limit() const;
  bool is_dense() const { return sink_.device_matrix() != nullptr; }

  /// Takes from the solution all that is needed of it. It holds that back until `flush`, but for
  /// many rows that are `in_order`, which go straight to the sink.
  void take(Solution& solution, std::span<const std::size_t> members, bool in_order, Lease& lease,
            Telemetry& telemetry);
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

  void take_summaries(std::span<const Tally> tallies, std::span<const std::size_t> members);
  void hold(std::size_t query, const Rows& rows);

  const Queries& queries_;
  Harvest harvest_;
  Sink& sink_;
  /// The `integers` of one row: more than one for rules with several states.
  std::size_t row_words_ = 1;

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
