#pragma once

#include <bit>
#include <optional>
#include <vector>

#include "graph/adjacency.hpp"
#include "kleene/control.hpp"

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

/// Nodes that all reach one another. Their strong component may have more.
struct StrongCore {
  NodeBits members;
  /// Some of the nodes that they reach, and among them the heads of all their arcs.
  NodeBits reached;
};

/// Most of a giant component, if a few passes over the arcs find one.
std::optional<StrongCore> find_strong_core(const Adjacency& arcs, unsigned threads,
                                           const Control* control);

}  // namespace kleene
