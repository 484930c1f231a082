// The places where a machine may get to on a graph, and what flows between them.
#pragma once

#include <vector>

#include "analysis/cfl/walks.hpp"
#include "backend/set_system.hpp"
#include "core/growing_array.hpp"

namespace kleene::grammar {

/// What work on the host may take.
struct Means {
  u64 bytes = 0;
  const Control* control = nullptr;
  /// The most that was needed.
  mutable u64 peak_bytes = 0;

  /// Throws if the run is cancelled, or if `what` has come to need more than there is.
  void check(u64 needed, const char* what) const;
};

/// A cell stands for a set, as in a `SetSystem`. Each place has one, as has each entry and join.
struct Unfolding {
  struct Copy {
    u32 from = 0;
    u32 to = 0;
  };
  struct Ending {
    u32 cell = 0;
    NodeId node = 0;
  };

  /// For each cell: its place, or the one that it is copied to; and whether that is in box 0.
  GrowingArray<Place> places;
  std::vector<bool> top;
  GrowingArray<Copy> copies;
  /// By rising column.
  std::vector<std::vector<SetSystem::Member>> families;
  /// For each family, which call of the machine its members make.
  std::vector<u32> sites;
  std::vector<SetSystem::Join> joins;
  u32 column_count = 1;
  /// The cell of each seed, in the order given.
  std::vector<u32> starts;
  /// Where box 0 may end, by rising node.
  std::vector<Ending> endings;

  u32 cell_count() const { return static_cast<u32>(top.size()); }
  /// With what is later built from it.
  u64 bytes() const;
};

/// Finds the places by a search in which a call may return wherever its box ends at all. That finds
/// too many, but in linear time.
Unfolding unfold(const Walks& walks, std::span<const NodeId> seeds, const Means& means);

}  // namespace kleene::grammar
