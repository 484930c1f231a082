// An answer as a matrix in memory, on the host or on a GPU.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "kleene/control.hpp"
#include "kleene/graph.hpp"
#include "kleene/query.hpp"
#include "kleene/result.hpp"

namespace kleene {

/// The type of the values in the rows of an analysis.
WeightKind values_of(const Graph& graph, const Request& request);

struct DenseOptions {
  /// Makes the cells float64 whatever the values are. Integers past 2^53 are then rounded.
  bool as_reals = false;
  /// The GPU that holds the matrix. A search on that GPU fills it without passing the host.
  std::optional<int> gpu{};
};

/// A line for each query, and a column for each node or, if all queries share their targets, for
/// each target as it was given. A cell that is not reached is false, the greatest `int64_t` or inf.
/// Rules must have one state, joined by `min`, `max` or `or`, and such a cell holds that join's
/// identity.
struct DenseMatrix {
  std::size_t lines = 0;
  std::size_t columns = 0;
  /// The cells are `bool`, `int64_t` or `double`.
  WeightKind values = WeightKind::none;
  /// Line after line.
  std::shared_ptr<void> cells{};
};

class DenseSink : public RowsSink {
 public:
  /// Call it once the run has succeeded. No stream has work left on the cells.
  virtual DenseMatrix finish() = 0;
};

/// A sink for the rows of `request`. Throws a `MemoryError` at once if the matrix cannot fit.
std::unique_ptr<DenseSink> make_dense_sink(const Graph& graph, const Request& request,
                                           const DenseOptions& options = {});

/// From the float64 cells of hops or distances that no restriction but a limit has touched: for
/// each cell, the node before it on a best path with the fewest edges. Sources and nodes that are
/// not reached get `none`, which is negative. Integer distances must lie within 2^53.
void find_predecessors(const Graph& graph, const Request& request, std::span<const double> values,
                       std::span<std::int32_t> predecessors, std::int32_t none,
                       Control* control = nullptr);

}  // namespace kleene
