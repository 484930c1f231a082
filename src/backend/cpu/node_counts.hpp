// How many queries of one search report each node. Short searches only list what they add, since
// an array for each thread and batch would cost more than they do.
#pragma once

#include <vector>

#include "portable/types.hpp"

namespace kleene::cpu {

class alignas(64) NodeCounts {
 public:
  static constexpr u64 bytes_per_node = sizeof(u32) + 1;

  explicit NodeCounts(u32 node_count) : node_count_(node_count) {}

  /// Before up to `additions` calls of `add`. Several `threads` may then add to different nodes.
  void expect(u64 additions, unsigned threads) {
    if (threads > 1 || listed_.size() + additions > node_count_ / 16) by_node_.resize(node_count_);
  }

  void add(u32 node, u32 count) {
    if (by_node_.empty()) {
      listed_.push_back({node, count});
    } else {
      by_node_[node] += count;
    }
  }

  /// Calls `visit(node, count)`, maybe several times for a node.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto [node, count] : listed_) visit(node, count);
    for (u32 node = 0; node < by_node_.size(); ++node) {
      if (by_node_[node] != 0) visit(node, by_node_[node]);
    }
  }

  u64 bytes() const {
    return listed_.capacity() * sizeof(Addition) + by_node_.size() * sizeof(u32);
  }

 private:
  struct Addition {
    u32 node;
    u32 count;
  };

  u32 node_count_;
  std::vector<Addition> listed_;
  std::vector<u32> by_node_;
};

}  // namespace kleene::cpu
