// A sweep gives a row of lanes for each node, and an answer wants the nodes of each lane.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kleene/result.hpp"
#include "portable/types.hpp"

namespace kleene {

/// The nodes of 64 lanes.
class LaneLists {
 public:
  /// `word_of(node)` has a bit for each lane. `nodes` are in order, and must last.
  template <class WordOf>
  void load(std::span<const NodeId> nodes, WordOf word_of) {
    nodes_ = nodes;
    squares_.assign((nodes.size() + 63) / 64, {});
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      squares_[at / 64][at % 64] = word_of(nodes[at]);
    }
    transpose();
  }

  void remove(u32 lane, NodeId node);
  u64 count(u32 lane) const;
  void emit(u32 lane, std::size_t query, Sink& sink);

 private:
  void transpose();

  std::span<const NodeId> nodes_;
  /// For each lane, one bit for each of 64 nodes.
  std::vector<std::array<u64, 64>> squares_;
  std::vector<NodeId> buffer_;
};

}  // namespace kleene
