// A layout as one batch walks it: through its filter, with a slot for each node in each state of
// its pattern. The product with the automaton is never built.
#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/cpu/bitmap.hpp"

namespace kleene::cpu {

/// The weights of one side, of any type. Where they are absent or ignored, each is 1.
struct AnyWeights {
  const void* items = nullptr;
  u32 item_bytes = 0;

  i64 integer(u64 arc) const {
    if (item_bytes == 1) return static_cast<const u8*>(items)[arc];
    if (item_bytes == 4) return static_cast<const u32*>(items)[arc];
    return item_bytes == 0 ? 1 : static_cast<const i64*>(items)[arc];
  }

  /// `Weight` is `i64` for integers of any type, or else the type of the items.
  template <class Weight>
  Weight at(u64 arc) const {
    if constexpr (std::is_same_v<Weight, i64>) return integer(arc);
    return static_cast<const Weight*>(items)[arc];
  }

  void prefetch(u64 arc) const { fetch_soon(static_cast<const char*>(items) + arc * item_bytes); }
};

struct Side {
  const EdgeIndex* offsets = nullptr;
  const NodeId* neighbours = nullptr;
  AnyWeights weights{};
  const u32* codes = nullptr;

  u32 code(u64 arc) const { return codes != nullptr ? codes[arc] : 0; }
  u64 degree(NodeId node) const { return offsets[node + 1] - offsets[node]; }

  void prefetch_offsets(NodeId node) const {
    fetch_soon(offsets + node);
    fetch_soon(offsets + node + 1);
  }
};

/// A small superset of a set of nodes, which stays in the first-level cache.
class NodeSieve {
 public:
  NodeSieve() = default;
  explicit NodeSieve(const std::vector<NodeId>& nodes);

  bool empty() const { return bits_.empty(); }
  bool may_hold(NodeId node) const { return !empty() && test_bit(bits_.data(), node & mask_) != 0; }

  /// Calls `visit(place)` where `nodes` has one that it may hold, from the last place down.
  template <class Visit>
  void for_each_candidate(std::span<const NodeId> nodes, const Visit& visit) const {
    const u64* bits = bits_.data();
    const u32 mask = mask_;
#pragma GCC unroll 4
    for (u64 left = nodes.size(); left != 0; --left) {
      if (test_bit(bits, nodes[left - 1] & mask) != 0) [[unlikely]]
        visit(left - 1);
    }
  }

 private:
  std::vector<u64> bits_;
  u32 mask_ = 0;
};

/// The slots of one state. Whole words, so that no two states share a word of a bitmap.
constexpr u64 slots_per_state(NodeId node_count) { return words_for(node_count) * 64; }

struct Product {
  Product(const Layout& layout, const Job& job);

  NodeId node_of(Slot slot) const { return slot < stride ? slot : slot % stride; }
  u32 state_of(Slot slot) const { return slot < stride ? 0 : slot / stride; }
  Slot slot_of(NodeId node, u32 state) const { return state * stride + node; }

  bool has_pattern() const { return filter.index.moves != 0; }
  bool reads_codes() const { return has_pattern() || label_rows() != nullptr; }
  /// For each label, its filter row. Null if every lane follows every label.
  const u32* label_rows() const {
    return filter.index.label_rows != 0 ? filter.words + filter.index.label_rows : nullptr;
  }

  u32 avoid_row(NodeId head) const {
    const u32 row = avoided.may_hold(head) ? filter.node_row(head) : 0;
    return row == Filter::absent ? 0 : row;
  }

  u32 cut_row(NodeId tail, NodeId head, u32 code) const {
    return cut_tails.may_hold(tail) && cut_heads.may_hold(head) ? filter.cut_row(tail, head, code)
                                                                : 0;
  }

  Side out;
  Side in;
  u64 arc_count;
  u32 stride;
  /// Bars nothing unless the job is restricted; its rows are there in any case.
  Filter filter;
  /// The states that some arc leads out of.
  u64 leaving_states = 1;
  NodeSieve cut_tails;
  NodeSieve cut_heads;
  NodeSieve avoided;
};

}  // namespace kleene::cpu
