// What a `Graph` holds. Nothing in it changes once it is built, but for the cache.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/adjacency.hpp"
#include "graph/attribute.hpp"
#include "graph/derived_cache.hpp"
#include "graph/names.hpp"
#include "kleene/types.hpp"

namespace kleene {

/// Each arc's 0-based data row in the input. Absent where arc `i` came from row `i`.
using InputRows = std::variant<std::monostate, Array<const u32>, Array<const u64>>;

/// The least and greatest finite weight: both 1 without weights, and both 0 if none is finite.
struct WeightRange {
  Number min = std::int64_t{1};
  Number max = std::int64_t{1};
};

struct GraphData {
  NodeId node_count = 0;
  /// The stored edges in the user's node order, each node's arcs by rising input row. `codes` is
  /// `arc_code(label, false)` in a labelled graph. A weight of +inf is no edge for distances.
  Adjacency edges;
  /// The two arcs of a mirrored entry have the same row.
  InputRows rows;
  Names ids;
  /// Empty for an unlabelled graph.
  Names labels;
  /// The other edge columns, in the order of `edges`.
  std::vector<Attribute> attributes;
  /// What the header calls the weight column, such as "cost"; "weight" if it had no name.
  std::string weight_name = "weight";
  WeightRange weight_range;
  /// Describes the first weight that is NaN, oversized or no number, with its line. Such weights
  /// are stored as 0.
  std::string weight_fault;
  /// Every arc has a reverse with its weight and label. False means only that this is not known.
  bool symmetric = false;
  DerivedCache derived;

  EdgeIndex edge_count() const { return edges.neighbours.size(); }
  WeightKind weight_kind() const;
  /// Call it before using the weights: throws `weight_fault`, if any, as an `InputError`.
  void require_sound_weights() const;
  /// Null if there is no such column.
  const Attribute* find_attribute(std::string_view name) const;

  EdgeIndex input_row(EdgeIndex arc) const {
    if (const auto* narrow = std::get_if<Array<const u32>>(&rows)) return (*narrow)[arc];
    if (const auto* wide = std::get_if<Array<const u64>>(&rows)) return (*wide)[arc];
    return arc;
  }
};

}  // namespace kleene
