#pragma once

#include <tsl/robin_map.h>

#include <vector>

#include "analysis/cfl/walks.hpp"
#include "core/growing_array.hpp"

namespace kleene::grammar {

/// The cell of each place. Neighbouring nodes mostly come to the same state, so they share a page,
/// and the table of pages stays in the cache. A page holds the first index under which each node
/// comes to the state, which but for a hub is the only one.
class PlaceCells {
 public:
  static constexpr u32 none = ~0U;

  /// `places` must have the place of each cell by the next call after it is stored.
  PlaceCells(const Machine& machine, const GrowingArray<Place>& places)
      : machine_(machine), places_(places), latest_(machine.states.size()) {}

  /// `none` at first. The reference lasts until the next call.
  u32& operator[](Place place) {
    const bool carries = machine_.states[place.state].carries;
    u32& first = slot(place.state, place.node, carries ? short_page : long_page);
    if (!carries || first == none || places_[first].index == place.index) return first;
    return others_.try_emplace(place, none).first.value();
  }

  u64 bytes() const {
    return 32 * (pages_.bucket_count() + others_.bucket_count()) + cells_.size() * sizeof(u32);
  }

 private:
  static constexpr u32 long_page = 32;
  static constexpr u32 short_page = 16;

  struct Page {
    NodeId first_node = no_node;
    std::size_t start = 0;
  };

  u32& slot(u32 state, NodeId node, u32 page_size) {
    const u32 offset = node & (page_size - 1);
    Page& page = latest_[state];
    if (page.first_node != node - offset) {
      const auto [found, fresh] = pages_.try_emplace({state, 0, node - offset}, cells_.size());
      if (fresh) std::fill_n(cells_.extend(page_size), page_size, none);
      page = {node - offset, found->second};
    }
    return cells_[page.start + offset];
  }

  const Machine& machine_;
  const GrowingArray<Place>& places_;
  /// For each state.
  std::vector<Page> latest_;
  tsl::robin_map<Place, std::size_t, PlaceHash> pages_;
  GrowingArray<u32> cells_;
  tsl::robin_map<Place, u32, PlaceHash> others_;
};

}  // namespace kleene::grammar
