#pragma once

#include <memory>
#include <optional>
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
  /// A measure of the work so far.
  u64 arcs_read() const { return earlier_arcs_ + (arcs_ ? arcs_->arcs_read() : 0); }

 private:
  struct Scratch;
  struct Spares;

  const Queries& queries_;
  OpenArcs open_;
  Spares& spares_;
  std::unique_ptr<Scratch> scratch_;
  u64 earlier_arcs_ = 0;

  // Of the present query.
  std::optional<TightArcs> arcs_;
  std::span<const NodeId> seeds_;
  std::size_t target_count_ = 0;
  /// The arcs into the targets, which any way of searching reads.
  u64 least_arcs_ = 0;
  u64 pair_count_ = 0;
  u64 pair_arcs_ = 0;
};

}  // namespace kleene
