#pragma once

#include <bit>
#include <vector>

#include "kleene/types.hpp"
#include "portable/types.hpp"

namespace kleene {

/// A set of numbers that is emptied from the least up, in time that follows its size. A bit of one
/// level says that a word of the next is in use.
class RisingSet {
 public:
  explicit RisingSet(NodeId bound)
      : words_((bound >> 6) + 1), groups_((bound >> 12) + 1), regions_((bound >> 18) + 1) {}

  void insert(NodeId number) {
    words_[number >> 6] |= bit(number);
    u64& group = groups_[number >> 12];
    if (group == 0) regions_[number >> 18] |= bit(number >> 12);
    group |= bit(number >> 6);
  }

  /// `visit` may insert numbers above the one it is given.
  template <class Visit>
  void drain(Visit visit) {
    for (NodeId region = 0; region < regions_.size(); ++region) {
      drain_word(regions_, region, [&](NodeId group) {
        drain_word(groups_, group, [&](NodeId word) { drain_word(words_, word, visit); });
      });
    }
  }

 private:
  static u64 bit(NodeId number) { return u64{1} << number % 64; }

  template <class Visit>
  static void drain_word(std::vector<u64>& level, NodeId at, Visit&& visit) {
    for (u64& word = level[at]; word != 0; word &= word - 1) {
      visit(at * 64 + static_cast<NodeId>(std::countr_zero(word)));
    }
  }

  std::vector<u64> words_;
  std::vector<u64> groups_;
  std::vector<u64> regions_;
};

}  // namespace kleene
