// Gives many items each a set of lanes, storing equal sets once.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "portable/filter.hpp"

namespace kleene {

using Lanes = std::array<u32, mask_words>;

inline void add_lane(Lanes& lanes, u32 query) {
  lanes[query % mask_lanes / 32] |= 1U << (query % 32);
}

/// An item holds the number of its set, and starts at 0, the empty one. Items that have had the
/// same lanes added share a set, so a list that every query shares costs one set however long.
class LaneSets {
 public:
  /// Sets the lanes that `add_to` adds from now on.
  void select(const Lanes& lanes) {
    selected_ = lanes;
    ++turn_;
  }

  void add_to(u32& item) {
    if (Set& set = sets_[item]; item != 0 && set.holders == 1 && set.turn != turn_)
      return join(set, item);
    if (sets_[item].turn != turn_) {
      const u32 grown = grow(item);
      sets_[item].turn = turn_;
      sets_[item].successor = grown;
    }
    const u32 before = std::exchange(item, sets_[item].successor);
    ++sets_[item].holders;
    if (before != 0 && --sets_[before].holders == 0) unused_.push_back(before);
  }

  std::size_t size() const { return sets_.size(); }
  const Lanes& operator[](u32 item) const { return sets_[item].lanes; }

 private:
  struct Set {
    Lanes lanes{};
    u32 holders = 0;
    /// During `turn`, this set and the selected lanes make the set `successor`.
    u32 turn = 0;
    u32 successor = 0;
  };

  u32 grow(u32 from) {
    if (unused_.empty()) {
      unused_.push_back(static_cast<u32>(sets_.size()));
      sets_.emplace_back();
    }
    const u32 grown = unused_.back();
    unused_.pop_back();
    sets_[grown] = {.lanes = sets_[from].lanes};
    join(sets_[grown], grown);
    return grown;
  }

  void join(Set& set, u32 number) const {
    for (u32 word = 0; word < mask_words; ++word) set.lanes[word] |= selected_[word];
    set.turn = turn_;
    set.successor = number;
  }

  std::vector<Set> sets_ = std::vector<Set>(1);
  std::vector<u32> unused_;
  Lanes selected_{};
  u32 turn_ = 0;
};

}  // namespace kleene
