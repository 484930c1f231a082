// Dijkstra's search within one box. A call is a single step, dearer the deeper it nests.
#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <queue>
#include <vector>

#include "analysis/cfl/calls.hpp"

namespace kleene::grammar {

/// A call that returns.
struct Passage {
  Place entry{};
  NodeId end = 0;
  u64 height = 0;

  bool operator==(const Passage&) const = default;
};

struct Route {
  /// An arc, or else a passage.
  struct Step {
    const Arc* arc = nullptr;
    Passage passage{};
  };

  NodeId first = 0;
  std::vector<Step> steps{};
};

class RouteSearch {
 public:
  /// It takes only passages that are lower than `ceiling`.
  RouteSearch(const Walks& walks, const Calls& calls, std::span<const Place> starts, u64 ceiling);

  /// The box must be able to end at `node`. The search goes on from where it last stopped.
  Route to(NodeId node);

 private:
  static constexpr u32 none = ~0U;

  /// A way to a place. With a call but no place yet, it stands for all the returns of one layer.
  struct Offer {
    Place place{};
    u32 before = none;
    const Arc* arc = nullptr;
    const Calls::Call* call = nullptr;
    u32 layer = 0;
    bool placed = true;
  };

  void offer(u64 cost, const Offer& way);
  void offer_layer(u64 caller_cost, u32 caller, const Calls::Call& call, u32 layer);
  void settle(u64 cost, u32 number);
  void take_layer(u64 cost, const Offer& way);

  const Walks& walks_;
  const Calls& calls_;
  u64 ceiling_;
  std::vector<Offer> offers_;
  /// Costs, with their offers. Ties go to the earlier.
  using Ranked = std::pair<u64, u32>;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> waiting_;
  tsl::robin_set<Place, PlaceHash> settled_;
  /// The returns that some layer has offered, by tile.
  tsl::robin_map<u64, Tile> returned_;
  tsl::robin_map<NodeId, u32> endings_;
};

}  // namespace kleene::grammar
