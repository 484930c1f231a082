// Labels, avoided nodes, cut edges and a path pattern, as data that the operators consult.
//
// A restriction is a row of one bit for each lane, set where that lane is barred, so 1024 different
// what-ifs are one traversal. Query `q` of a batch is lane `q % mask_lanes`: a longer batch is one
// whose queries all share their restrictions.
#pragma once

#include "portable/types.hpp"

namespace kleene {

inline constexpr u32 mask_lanes = 1024;
inline constexpr u32 mask_words = mask_lanes / 32;
inline constexpr u32 max_states = 64;

/// An arc is a stored edge as a layout walks it. Its code is the label and which way it is walked.
constexpr u32 arc_code(u32 label, bool backward) { return label * 2 + (backward ? 1 : 0); }

/// A cut arc, or with `tail == no_node` and `code == 0` a node. Every head of a cut arc has a node
/// entry too, so that one miss clears all the arcs into a node. A free entry has `head == no_node`.
struct alignas(16) FilterEntry {
  u32 tail;
  u32 head;
  u32 code;
  u32 row;
};

constexpr u32 filter_hash(u32 tail, u32 head, u32 code) {
  const u32 mixed = (head * 0x9e37'79b1U) ^ (tail * 0x85eb'ca77U) ^ (code * 0xc2b2'ae3dU);
  return mixed ^ (mixed >> 15);
}

/// Eight bits for each place in the table of entries, of which each entry sets one. They are few
/// enough to stay in the nearest cache, and spare nearly every miss the probe.
constexpr u32 sieve_bit(u32 tail, u32 head, u32 code, u32 entry_mask) {
  return filter_hash(tail, head, code) & (entry_mask * 8 + 7);
}

/// Where the tables lie in one block of 32-bit words, so that a back end can move them as they are.
/// The block is 16-byte aligned and starts with the rows; row 0 bars nobody. An offset of 0 means
/// that the table is absent.
struct FilterIndex {
  /// `FilterEntry`s with linear probing; `entry_mask + 1` of them, a power of two.
  u32 entries = 0;
  u32 entry_mask = 0;
  u32 sieve = 0;
  /// For each label, the row of the lanes that may not follow it.
  u32 label_rows = 0;
  /// For each arc code, its class in the automaton.
  u32 classes = 0;
  u32 class_count = 0;
  /// For each `state * class_count + class`, a 64-bit set: the states it leads to, and comes from.
  u32 moves = 0;
  u32 moves_back = 0;
  /// A node has one value for each state. State 0 is the only accepting one: it holds the answer.
  u32 state_count = 1;
  u64 start_states = 1;
  /// Those that some move leads to. A pull has nothing to look for in the others.
  u64 entered_states = 1;
};

struct Filter {
  const u32* words = nullptr;
  FilterIndex index{};

  static constexpr u32 absent = ~0U;

  const u32* row(u32 number) const { return words + u64{number} * mask_words; }

  bool bars(u32 number, u32 query) const {
    return (row(number)[query % mask_lanes / 32] >> (query % 32) & 1U) != 0;
  }

  bool may_have_row(u32 head) const { return index.entries != 0 && may_find(no_node, head, 0); }

  /// Only for a filter with entries.
  bool may_find(u32 tail, u32 head, u32 code) const {
    const u32 bit = sieve_bit(tail, head, code, index.entry_mask);
    return (words[index.sieve + bit / 32] >> (bit % 32) & 1U) != 0;
  }

  /// The row of the lanes that avoid `head`; `absent` if no lane avoids it or cuts an arc into it.
  u32 node_row(u32 head) const { return may_have_row(head) ? find(no_node, head, 0) : absent; }

  /// The row of the lanes that cut this arc. Only worth asking if `head` has a node row.
  u32 cut_row(u32 tail, u32 head, u32 code) const {
    const u32 found = may_find(tail, head, code) ? find(tail, head, code) : absent;
    return found == absent ? 0 : found;
  }

  u32 label_row(u32 code) const {
    return index.label_rows != 0 ? words[index.label_rows + code / 2] : 0;
  }

  bool bars_label(u32 query, u32 code) const {
    return index.label_rows != 0 && bars(label_row(code), query);
  }

  /// Whether one query avoids `head` or cuts this arc.
  bool bars_arc(u32 query, u32 tail, u32 head, u32 code) const {
    const u32 node = node_row(head);
    return node != absent && (bars(node, query) || bars(cut_row(tail, head, code), query));
  }

  /// Whether one query may walk this arc, the pattern aside.
  bool admits(u32 query, u32 tail, u32 head, u32 code) const {
    return !bars_label(query, code) && !bars_arc(query, tail, head, code);
  }

  u64 states_after(u32 state, u32 code) const { return step(index.moves, state, code); }
  u64 states_before(u32 state, u32 code) const { return step(index.moves_back, state, code); }

 private:
  u64 step(u32 table, u32 state, u32 code) const {
    if (table == 0) return 1;
    const u32 at = table + 2 * (state * index.class_count + words[index.classes + code]);
    return words[at] | u64{words[at + 1]} << 32;
  }

  u32 find(u32 tail, u32 head, u32 code) const {
    const auto* entries = reinterpret_cast<const FilterEntry*>(words + index.entries);
    for (u32 at = filter_hash(tail, head, code);; ++at) {
      const FilterEntry entry = entries[at & index.entry_mask];
      if (entry.head == no_node) return absent;
      if (entry.head == head && entry.tail == tail && entry.code == code) return entry.row;
    }
  }
};

}  // namespace kleene
