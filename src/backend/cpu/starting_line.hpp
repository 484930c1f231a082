// Bit lanes wait for each other before they spread, for the reason in portable/starting_line.hpp.
#pragma once

#include <iterator>
#include <vector>

#include "backend/cpu/search.hpp"
#include "portable/starting_line.hpp"

namespace kleene::cpu {

template <class Row>
class StartingLine {
 public:
  /// Unless `wanted`, no lane ever waits.
  void start(const Traversal& run, bool wanted) {
    ready_arcs_ = run.job.plan.ready_arcs;
    open_ = wanted && ready_arcs_ != 0 && run.max_degree > ready_arcs_;
    waiting_ = {};
    held_.clear();
    lost_rounds_.assign(run.lane_count, 0);
  }

  const Row& waiting() const { return waiting_; }
  u32 lost_rounds(u32 lane) const { return lost_rounds_[lane]; }

  /// Stops the lanes that are ready, or lets them all go. `fresh(slot)` gives the lanes that the
  /// last round brought to a slot. Returns what is to replace the frontier, if anything.
  template <class Fresh>
  std::span<const Slot> steer(const Frontier& frontier, const Product& graph, u32 level,
                              const Fresh& fresh) {
    open_ = open_ && level < most_lining_rounds && frontier.size() <= 64 * lost_rounds_.size();
    if (!open_ && !waiting_.any()) return {};
    const auto first = std::ssize(held_);
    frontier.for_chunks({}, [&](std::span<const Slot> slots, unsigned) {
      held_.insert(held_.end(), slots.begin(), slots.end());
    });
    const auto latest = std::span(held_).subspan(first);
    moving_.clear();
    if (open_) {
      std::vector<u64> arcs(lost_rounds_.size());
      for (const Slot slot : latest) {
        const u64 degree = graph.out.degree(graph.node_of(slot));
        fresh(slot).for_each_lane([&](u32 lane) {
          if ((arcs[lane] += degree) > ready_arcs_) waiting_.set(lane);
        });
      }
      std::ranges::copy_if(latest, std::back_inserter(moving_),
                           [&](Slot slot) { return fresh(slot).without(waiting_).any(); });
    }
    if (moving_.empty()) {
      open_ = false;
      waiting_ = {};
      return held_;
    }
    return moving_;
  }

  /// The waiting lanes lose the round that is about to run.
  void note_round() {
    waiting_.for_each_lane([&](u32 lane) { ++lost_rounds_[lane]; });
  }

 private:
  bool open_ = false;
  u64 ready_arcs_ = 0;
  Row waiting_;
  /// Every frontier so far, with repeats.
  std::vector<Slot> held_;
  std::vector<Slot> moving_;
  std::vector<u32> lost_rounds_;
};

}  // namespace kleene::cpu
