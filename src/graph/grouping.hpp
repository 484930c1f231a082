#pragma once

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/adjacency.hpp"

namespace kleene {

/// Sorts pairs into rows, keeping their order. `list(add)` is called twice, and must each time call
/// `add(row, item)` for the same pairs.
template <class Offset, class Item, class List>
std::pair<Array<const Offset>, Array<const Item>> sort_into_rows(NodeId row_count, List list) {
  // Row `r` is counted two places on, so that filling it leaves its end at `r + 1`.
  const auto offsets = Array<Offset>::uninitialised(std::size_t{row_count} + 2);
  std::ranges::fill(offsets, 0);
  list([&](NodeId row, const Item&) { ++offsets[row + 2]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const auto items = Array<Item>::uninitialised(offsets.back());
  list([&](NodeId row, const Item& item) { items[offsets[row + 1]++] = item; });
  return {Array<const Offset>(offsets.first(row_count + 1), offsets.owner()), items};
}

/// The same where the items are nodes.
template <class List>
Adjacency group_pairs(NodeId row_count, List list) {
  auto [offsets, items] = sort_into_rows<EdgeIndex, NodeId>(row_count, list);
  return {std::move(offsets), std::move(items), {}, {}};
}

inline std::span<const NodeId> row_of(const Adjacency& rows, NodeId row) {
  return {rows.neighbours.data() + rows.offsets[row], rows.offsets[row + 1] - rows.offsets[row]};
}

}  // namespace kleene
