#include "backend/cpu/product.hpp"

#include <algorithm>

#include "graph/columns.hpp"

namespace kleene::cpu {
namespace {

Side side_of(const Adjacency& arcs, bool weighted) {
  Side side{arcs.offsets.data(), arcs.neighbours.data()};
  if (!arcs.codes.empty()) side.codes = arcs.codes.data();
  if (weighted) {
    visit_weights(arcs.weights, [&]<class T>(const Array<const T>& column) {
      side.weights = {column.data(), sizeof(T)};
    });
  }
  return side;
}

}  // namespace

NodeSieve::NodeSieve(const std::vector<NodeId>& nodes) {
  if (nodes.empty()) return;
  const u64 bit_count =
      std::bit_ceil(std::min<u64>(nodes.size() * 256, u64{std::ranges::max(nodes)} + 4096));
  bits_.resize(words_for(bit_count));
  mask_ = static_cast<u32>(bit_count - 1);
  for (const NodeId node : nodes) bits_[(node & mask_) / 64] |= bit_of(node);
}

Product::Product(const Layout& layout, const Job& job)
    : out(side_of(layout.push,
                  job.analysis == Analysis::distances && job.plan.values != ValueKind::bit)),
      in(side_of(layout.pull, out.weights.item_bytes != 0)),
      arc_count(layout.push.neighbours.size()),
      stride(static_cast<u32>(slots_per_state(layout.node_count))),
      filter{job.filter_words.data(), job.restricted ? job.filter_index : FilterIndex{}} {
  if (has_pattern()) {
    leaving_states = 0;
    // The table has a set of states, in two words, for each state and class.
    for (u32 word = 0; word < 2 * filter.index.state_count * filter.index.class_count; ++word)
      leaving_states |= u64{filter.words[filter.index.moves_back + word]} << (word % 2 * 32);
  }
  if (filter.index.entries == 0) return;
  std::vector<NodeId> tails;
  std::vector<NodeId> heads;
  std::vector<NodeId> nodes;
  const auto* entries = reinterpret_cast<const FilterEntry*>(filter.words + filter.index.entries);
  for (const FilterEntry& entry : std::span(entries, u64{filter.index.entry_mask} + 1)) {
    if (entry.head == no_node || entry.row == 0) continue;
    if (entry.tail != no_node) tails.push_back(entry.tail);
    (entry.tail != no_node ? heads : nodes).push_back(entry.head);
  }
  cut_tails = NodeSieve(tails);
  cut_heads = NodeSieve(heads);
  avoided = NodeSieve(nodes);
}

}  // namespace kleene::cpu
