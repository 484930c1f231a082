#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/witness/tight_arcs.hpp"

namespace kleene {

/// The converged distances of one query, as `Harvest::state_rows` gives them.
struct StateValues {
  std::vector<NodeId> vertices;
  std::vector<i64> keys;
};

/// Finds the witnesses of one query after another, in time that follows what it visits.
class WitnessSearch {
 public:
  WitnessSearch(const Queries& queries, const Incidence& edges);
  WitnessSearch(const WitnessSearch&) = delete;
  WitnessSearch& operator=(const WitnessSearch&) = delete;
  ~WitnessSearch();

  /// `targets` are the nodes that will be asked for, once each. Only weighted distances need
  /// `values`.
  void begin(std::size_t query, std::span<const NodeId> targets, const StateValues& values);
  /// The query must report `target`.
  Witness path_to(NodeId target);
  /// Instead of those two, for distances without negative weights: the witnesses of a query's rows,
  /// with no `StateValues`. Gives none if it would have to read more than `allowance` arcs for one.
  std::vector<Witness> paths_unaided(const Rows& rows, u64 allowance);
  /// A measure of the work so far.
  u64 arcs_read() const { return arcs_.arcs_read() + corridor_arcs_; }

 private:
  struct Scratch;
  class Spares;

  const Queries& queries_;
  OpenArcs open_;
  Spares& spares_;
  std::unique_ptr<Scratch> scratch_;
  TightArcs arcs_;
  u64 corridor_arcs_ = 0;

  // Of the present query.
  std::span<const NodeId> seeds_;
  std::size_t target_count_ = 0;
  /// The arcs into the targets, which any way of searching reads.
  u64 least_arcs_ = 0;
  u64 pair_count_ = 0;
  u64 pair_arcs_ = 0;
};

}  // namespace kleene
