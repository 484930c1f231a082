#pragma once

#include <bit>
#include <vector>

#include "kleene/types.hpp"
#include "portable/types.hpp"

namespace kleene {

struct NodeBits {
  std::vector<u64> words;

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t word = 0; word < words.size(); ++word) {
      for (u64 bits = words[word]; bits != 0; bits &= bits - 1) {
        visit(static_cast<NodeId>(word * 64 + static_cast<u32>(std::countr_zero(bits))));
      }
    }
  }
};

}  // namespace kleene
