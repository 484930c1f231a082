#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kleene/types.hpp"

namespace kleene {

/// A best path with the fewest edges. Edge `i` joins nodes `i` and `i + 1`.
struct Witness {
  std::vector<NodeId> nodes;
  /// The edges' 0-based data rows in the input.
  std::vector<EdgeIndex> edges;
  /// Empty for an unlabelled graph.
  std::vector<LabelId> labels;
};

/// Whether a state of some rules has a value. Only `flat` states can be `top`: not one constant.
enum class Mark : std::uint8_t { value, unset, top };

/// One state of some rules, with an item for each row. `f64` fills `reals`, other types `integers`;
/// an item that is not marked as a value is 0.
struct StateRows {
  std::span<const std::int64_t> integers{};
  std::span<const double> reals{};
  std::span<const Mark> marks{};
};

/// Consecutive rows of one query, in node order. The spans die with the call that passes them.
struct Rows {
  std::size_t query = 0;
  std::span<const NodeId> nodes{};
  /// Hops and integer distances fill `integers`, float distances `reals`, and reach neither.
  std::span<const std::int64_t> integers{};
  std::span<const double> reals{};
  /// One for each row if the request asked for paths.
  std::span<const Witness> paths{};
  /// Rules fill these, one for each state, and neither `integers` nor `reals`.
  std::span<const StateRows> states{};
};

/// Totals over the nodes that one query reports. Without values, or nodes, `sum` and `max` are 0.
struct Summary {
  std::uint64_t reached = 0;
  Number sum{};
  Number max{};

  bool operator==(const Summary&) const = default;
};

struct DeviceMatrix;

/// Takes an answer as it is produced, in query order, on the thread that asked for it.
/// Only the call that matches the request's `Output` is made.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void rows(const Rows& rows) = 0;
  virtual void summaries(std::size_t first_query, std::span<const Summary> summaries) = 0;
  /// Called once, with the number of queries that report each node.
  virtual void per_node(std::span<const std::uint64_t> queries) = 0;
  /// Called once, with the number of rows.
  virtual void count(std::uint64_t rows) = 0;
  /// For the library's own sinks: where on a GPU the rows may be left in place of `rows` calls.
  virtual DeviceMatrix* device_matrix() { return nullptr; }
};

/// A sink for requests whose `Output` is rows.
class RowsSink : public Sink {
 public:
  void summaries(std::size_t /*first_query*/, std::span<const Summary> /*summaries*/) final {}
  void per_node(std::span<const std::uint64_t> /*queries*/) final {}
  void count(std::uint64_t /*rows*/) final {}
};

}  // namespace kleene
