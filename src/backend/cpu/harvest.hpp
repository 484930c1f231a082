// Turns the values of a converged traversal into tallies, counts for each node, and rows.
#pragma once

#include <array>
#include <atomic>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "backend/cpu/bitmap.hpp"
#include "backend/cpu/node_counts.hpp"
#include "kleene/types.hpp"
#include "portable/tally.hpp"

namespace kleene::cpu {

class Search;
struct Traversal;

/// One query's answer in the user's order. Reach has no keys, and cells have several to a row.
struct QueryRows {
  std::span<NodeId> nodes;
  std::span<i64> keys;
};

/// Where a traversal's answer goes. What the job does not keep is empty.
struct Yield {
  /// One for each lane, like `rows`.
  std::span<Tally> tallies;
  std::span<QueryRows> rows;
  /// For each node of the layout, the queries that report it.
  NodeCounts* per_node = nullptr;
  /// Holds the rows.
  std::pmr::polymorphic_allocator<> memory;
  /// The rows that the batch still has room for, if that is bounded.
  std::atomic<i64>* room = nullptr;
};

/// The values that up to 64 lanes have in a few slots.
struct Readings {
  static constexpr u32 slots = 120;

  /// Each value, and the place of its slot among those that were read, by rising place.
  struct Lane {
    u32 count;
    std::array<u8, slots> places;
    std::array<i64, slots> keys;
  };
  std::array<Lane, 64> lanes;
};

/// `reached` lists the slots that have values, if that is known.
void harvest(const Search& search, const Traversal& traversal,
             std::optional<std::span<const Slot>> reached, Team team, const Yield& yield);

/// Adds `count` values of `hops`.
inline void add_hops(Tally& tally, u64 count, u32 hops) {
  if (count != 0) tally.merge({count, hops, hops, {static_cast<i64>(count * hops), 0, 0}});
}

}  // namespace kleene::cpu
