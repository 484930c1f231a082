// Some inputs make any wide window expand the same slots over and over: weights over many orders of
// magnitude, bottlenecks, a hub with ever shorter ways round it. A throttle notices. The slots then
// wait in a heap, and rounds take fewer and fewer, until the waste ends or the search is
// Dijkstra's.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/cpu/frontier.hpp"

namespace kleene::cpu {

class Throttle {
 public:
  Throttle(Arena& arena, u64 slot_count) : expanded_(arena.filled<u64>(words_for(slot_count))) {}

  void open();
  /// The slots that are about to be expanded.
  void note(const Frontier& frontier);

  bool engaged() const { return share_ < 1; }
  /// How many of the `waiting` slots a round should take.
  u64 allowance(u64 waiting) const {
    return static_cast<u64>(share_ * static_cast<double>(waiting)) + 2;
  }

 private:
  /// Watching takes time, so it begins only when some slots must have been expanded twice.
  bool watching() const { return total_ > 2 * 64 * expanded_.size(); }

  std::span<u64> expanded_;
  u64 total_ = 0;
  /// Since the share last fell.
  u64 recent_ = 0;
  u64 repeats_ = 0;
  double share_ = 1;
};

/// Slots by their values. One whose value has fallen since is passed over: it was listed again.
template <class Value>
class Backlog {
 public:
  u64 size() const { return heap_.size(); }

  void add(Slot slot, Value value) {
    heap_.push_back({value, slot});
    std::ranges::push_heap(heap_, later);
  }

  /// Calls `take(slot)` on the lowest `count` and those that tie with them. Returns their top.
  template <class Take>
  Value take_lowest(u64 count, const Value* values, const Take& take) {
    Value top{};
    for (u64 taken = 0; !heap_.empty(); heap_.pop_back()) {
      const auto [value, slot] = heap_.front();
      if (values[slot] >= value) {
        if (taken++ >= count && value != top) break;
        top = value;
        take(slot);
      }
      std::ranges::pop_heap(heap_, later);
    }
    return top;
  }

  template <class Take>
  void take_all(const Value* values, const Take& take) {
    for (const auto [value, slot] : std::exchange(heap_, {})) {
      if (values[slot] >= value) take(slot);
    }
  }

 private:
  struct Entry {
    Value value;
    Slot slot;
  };
  static constexpr auto later = [](Entry left, Entry right) { return left.value > right.value; };

  std::vector<Entry> heap_;
};

}  // namespace kleene::cpu
