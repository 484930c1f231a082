#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kleene/dense.hpp"

namespace kleene {

/// The targets, as they were given, if all queries share them.
std::optional<std::vector<NodeId>> shared_targets(const Request& request);

/// Turns the rows of a query into a line of a `DenseMatrix`.
class DenseLines {
 public:
  /// `values` are those of the rows. For rules, throws an `InputError` unless one cell can hold
  /// their `states`.
  DenseLines(NodeId node_count, const std::optional<std::vector<NodeId>>& targets,
             WeightKind values, std::span<const StateInfo> states);

  WeightKind cells() const { return cells_; }
  std::size_t columns() const { return columns_; }
  std::size_t line_bytes() const { return columns_ * (cells_ == WeightKind::none ? 1 : 8); }

  /// Marks every cell as not reached.
  void clear(void* line) const;
  void put(const Rows& rows, void* line) const;

 private:
  template <class Cell, class ValueOf>
  void scatter(std::span<const NodeId> nodes, void* line, ValueOf value_of) const;

  std::size_t columns_;
  WeightKind cells_;
  /// A cell that is not reached holds the identity of this.
  Join join_ = Join::min;
  /// Each target with its column, by node. Empty where the columns are the nodes.
  std::vector<std::pair<NodeId, std::size_t>> targets_;
};

}  // namespace kleene
