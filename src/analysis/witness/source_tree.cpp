#include "analysis/witness/source_tree.hpp"

#include "analysis/zeroed.hpp"

namespace kleene {

void SourceTree::add(u32 place, u32 level) {
  marks_[place].level = level;
  queue_.push_back(place);
}

void SourceTree::plant(TightArcs& arcs, std::span<const NodeId> seeds) {
  ensure_zeros(marks_, arcs.open().vertex_count());
  arcs.for_each_start(seeds, [&](Vertex start) {
    if (const u32 place = arcs.open().place(start); marks_[place].level == 0) add(place, 1);
  });
}

bool SourceTree::reaches(TightArcs& arcs, NodeId target, u64 allowance) {
  const OpenArcs& open = arcs.open();
  const Marks& goal = marks_[open.place({target, 0})];
  const auto unseen = [marks = marks_.data()](u32 place) { return marks[place].level == 0; };
  for (; goal.level == 0 && expanded_ < queue_.size(); ++expanded_) {
    const Vertex tail = open.vertex(queue_[expanded_]);
    const u64 after = arcs_read_ + 1 + open.degree(tail.node, true);
    if (after > allowance) break;
    arcs_read_ = after;
    const u32 level = marks_[queue_[expanded_]].level + 1;
    arcs.for_each<true>(tail, unseen,
                        [&](Vertex head, EdgeIndex) { add(open.place(head), level); });
  }
  return goal.level != 0;
}

/// Remembered, or every path through a hub would read all its arcs.
Step SourceTree::step_into(TightArcs& arcs, Vertex vertex) {
  Marks& own = marks_[arcs.open().place(vertex)];
  if (own.step != 0) return steps_[own.step - 1];
  Step best;
  arcs.for_each<false>(
      vertex,
      [marks = marks_.data(), below = own.level - 1](u32 place) {
        return marks[place].level == below;
      },
      [&](Vertex tail, EdgeIndex edge) { best.offer(arcs.step(tail, edge)); });
  // A node without arcs out is on no path but its own.
  if (arcs.open().degree(vertex.node, true) != 0) {
    steps_.push_back(best);
    own.step = static_cast<u32>(steps_.size());
  }
  return best;
}

Witness SourceTree::path_to(TightArcs& arcs, NodeId target) {
  const u32 length = marks_[arcs.open().place({target, 0})].level - 1;
  return arcs.read_back(target, length, [&](NodeId node, u64 states) {
    Step best;
    for_each_state(states, [&](u32 state) { best.offer(step_into(arcs, {node, state})); });
    return best;
  });
}

void SourceTree::clear() {
  for (const u32 place : queue_) marks_[place] = {};
  queue_.clear();
  steps_.clear();
  expanded_ = arcs_read_ = 0;
}

u64 SourceTree::bytes() const {
  return marks_.size_bytes() + sizeof(u32) * queue_.capacity() + sizeof(Step) * steps_.capacity();
}

}  // namespace kleene
