#pragma once

#include <bit>
#include <vector>

#include "kleene/types.hpp"
#include "portable/types.hpp"

namespace kleene {

/// A set of numbers that is emptied from the least up, in time that follows its size.
class RisingSet {
 public:
  explicit RisingSet(NodeId bound) : words_(bound / 64 + 1), used_words_(bound / 4096 + 1) {}

  void insert(NodeId number) {
    words_[number / 64] |= u64{1} << number % 64;
    used_words_[number / 4096] |= u64{1} << number / 64 % 64;
  }

  /// `visit` may insert numbers above the one it is given.
  template <class Visit>
  void drain(Visit visit) {
    for (std::size_t group = 0; group < used_words_.size(); ++group) {
      for (u64& used = used_words_[group]; used != 0; used &= used - 1) {
        const std::size_t at = group * 64 + lowest(used);
        for (u64& word = words_[at]; word != 0; word &= word - 1) {
          visit(static_cast<NodeId>(at * 64 + lowest(word)));
        }
      }
    }
  }

 private:
  static std::size_t lowest(u64 word) { return static_cast<std::size_t>(std::countr_zero(word)); }

  std::vector<u64> words_;
  std::vector<u64> used_words_;
};

}  // namespace kleene
