#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kleene/plan/choices.hpp"
#include "kleene/rules.hpp"
#include "kleene/types.hpp"

namespace kleene {

/// The stored edges from `src` to `dst`, parallels included; with a label, only those that bear it.
struct Cut {
  NodeId src = 0;
  NodeId dst = 0;
  std::optional<LabelId> label{};
};

/// Restrictions apply inside the search. An absent one restricts nothing.
struct Restrictions {
  /// Report only these nodes, and stop once they are settled.
  std::optional<std::vector<NodeId>> to{};
  /// Follow only edges with these labels.
  std::optional<std::vector<LabelId>> labels{};
  /// Never enter these nodes. A source still starts.
  std::optional<std::vector<NodeId>> avoid{};
  std::optional<std::vector<Cut>> cut{};
  /// Inclusive bound: on edges for reach and hops, on weight for distances, and on the value for
  /// rules (a least value, if their join is `max`).
  std::optional<Number> limit{};
  /// A SPARQL property path that the labels along the walk must match.
  std::optional<std::string> pattern{};
};

/// A search from a set of seeds, with restrictions of its own.
struct Query {
  std::string name{};
  std::vector<NodeId> from{};
  Restrictions restrictions{};
  /// For rules: these replace the request's, name by name.
  Params params{};
};

enum class Output { rows, summary, per_node, count };

/// A batch of queries. They are numbered from 0: first `sources`, then `queries`.
struct Request {
  Analysis analysis = Analysis::reach;
  /// One query for each, repeats kept.
  std::vector<NodeId> sources{};
  std::vector<Query> queries{};
  /// Fills in each restriction that a query leaves out.
  Restrictions restrictions{};
  Direction direction = Direction::forward;
  Output output = Output::rows;
  /// Adds a witness to each row.
  bool paths = false;
  Overrides overrides{};
  /// If set, these are solved in place of `analysis`.
  std::optional<Rules> rules{};
  Params params{};
  /// Rules that are not sure to converge stop with an error after this many rounds. With 0, the
  /// bound follows the size of the graph.
  std::uint64_t max_rounds = 0;

  std::size_t query_count() const { return sources.size() + queries.size(); }
};

}  // namespace kleene
