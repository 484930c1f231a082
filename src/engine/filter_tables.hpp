// Turns the restrictions of a batch into the tables of `portable/filter.hpp`.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "engine/queries.hpp"

namespace kleene {

struct FilterTables {
  std::vector<u32> words{};
  FilterIndex index{};
  /// In the user's order.
  std::vector<Target> targets{};
  /// The search must consult the tables.
  bool restricted = false;

  Filter filter() const { return {words.data(), index}; }
};

/// `members[i]` takes lane `i`; there are at most `mask_lanes` unless they share all their lists.
/// Nodes are numbered as in `layout`.
FilterTables build_filter(const Queries& queries, const Traversal& traversal,
                          std::span<const std::size_t> members, const Layout& layout,
                          bool with_targets);

/// Upper bounds on what the tables take: for the batch, and for each query with lists of its own.
u64 shared_filter_bytes(const Queries& queries, const Traversal& traversal);
u64 own_filter_bytes(const Queries& queries, const Traversal& traversal, const Restrictions& own);

inline NodeId node_in(const Layout& layout, NodeId node) {
  return layout.from_user.empty() ? node : layout.from_user[node];
}

}  // namespace kleene
