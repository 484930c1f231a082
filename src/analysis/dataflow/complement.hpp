#pragma once

#include <optional>
#include <vector>

#include "kleene/query.hpp"
#include "kleene/result.hpp"

namespace kleene {

/// Takes the answers to one reach request after another, and passes on as one answer the nodes
/// that each query does not reach.
class Complement : public Sink {
 public:
  Complement(NodeId node_count, const std::optional<std::vector<NodeId>>& to, Output output,
             Sink& sink);

  void rows(const Rows& rows) override;
  void summaries(std::size_t first_query, std::span<const Summary> summaries) override;
  void per_node(std::span<const std::uint64_t> queries) override;
  void count(std::uint64_t rows) override { reached_ += rows; }

  /// Call it after each request, and `finish` after the last.
  void end_group(std::size_t query_count);
  void finish();

 private:
  void list_up_to(std::size_t query);

  Output output_;
  Sink& sink_;
  /// The nodes that can be reported, in order.
  std::vector<NodeId> nodes_;
  /// The queries of earlier requests.
  std::size_t earlier_ = 0;
  /// Rows have been passed on up to this query and this place in `nodes_`.
  std::size_t query_ = 0;
  std::size_t place_ = 0;
  std::vector<NodeId> missed_;
  std::vector<std::uint64_t> reached_by_;
  std::uint64_t reached_ = 0;
};

}  // namespace kleene
