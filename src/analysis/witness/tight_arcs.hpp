// An arc is tight if it adds exactly its weight to the converged distance, so the best paths are
// the walks over tight arcs, and a breadth-first search finds those with the fewest edges.
//
// A witness is then read from its target backwards, each time over the lowest input row that comes
// from the level before. All states in which that row can be walked are carried along, so the
// witness does not depend on the form of the automaton.
#pragma once

#include <tuple>

#include "analysis/open_arcs.hpp"
#include "analysis/vertex_keys.hpp"

namespace kleene {

/// The lowest row by which a node is entered from the level before.
struct Step {
  EdgeIndex row = ~EdgeIndex{0};
  u64 from_states = 0;
  NodeId from = no_node;
  LabelId label = 0;

  void offer(const Step& other) {
    if (std::tie(other.row, other.from) < std::tie(row, from)) *this = other;
    if (other.row == row && other.from == from) from_states |= other.from_states;
  }
};

/// The open arcs of one query that lie on its best paths.
class TightArcs {
 public:
  /// Without `keys`, all open arcs are tight.
  TightArcs(const OpenArcs& open, const VertexKeys* keys) : open_(open), keys_(keys) {}

  const OpenArcs& open() const { return open_; }
  /// A measure of the work so far.
  u64 arcs_read() const { return arcs_read_; }

  template <class Visit>
  void for_each_start(std::span<const NodeId> seeds, Visit visit) {
    arcs_read_ += seeds.size();
    open_.for_each_start(seeds, [&](Vertex start) {
      // A negative path may lead to a seed, and then no best path starts there.
      if (keys_ == nullptr || (*keys_)[open_.place(start)] == 0) visit(start);
    });
  }

  /// Calls `visit(other, edge)` for each tight arc that leaves `vertex`, or enters it, if
  /// `wanted(place)` of the other vertex.
  template <bool Leaving, class Wanted, class Visit>
  void for_each(Vertex vertex, Wanted wanted, Visit visit) {
    arcs_read_ += 1 + open_.degree(vertex.node, Leaving);
    const auto wanted_and_tight = [&, wanted](Vertex other, EdgeIndex edge) {
      if (!wanted(open_.place(other))) return false;
      return keys_ == nullptr ||
             (Leaving ? is_tight(vertex, other, edge) : is_tight(other, vertex, edge));
    };
    open_.for_each<Leaving>(vertex, wanted_and_tight, visit);
  }

  Step step(Vertex tail, EdgeIndex edge) const {
    return {open_.graph().input_row(edge), u64{1} << tail.state, tail.node, open_.label(edge)};
  }

  /// The witness of so many edges. `step_into(node, states)` is called for each node after the
  /// first, from `target` backwards.
  template <class StepInto>
  Witness read_back(NodeId target, std::size_t length, StepInto step_into) const {
    Witness path = open_.blank_witness(length, target);
    u64 states = 1;
    for (std::size_t at = length; at-- > 0;) {
      const Step best = step_into(path.nodes[at + 1], states);
      path.nodes[at] = best.from;
      path.edges[at] = best.row;
      if (!path.labels.empty()) path.labels[at] = best.label;
      states = best.from_states;
    }
    return path;
  }

 private:
  bool is_tight(Vertex tail, Vertex head, EdgeIndex edge) const {
    const i64 before = (*keys_)[open_.place(tail)];
    const i64 after = (*keys_)[open_.place(head)];
    if (before == VertexKeys::none || after == VertexKeys::none) return false;
    bool tight = false;
    visit_weights(open_.graph().edges.weights, [&]<class Weight>(const Array<const Weight>& all) {
      tight = DistancesOf<Weight>::extend(before, all[edge]) == after;
    });
    return tight;
  }

  const OpenArcs& open_;
  const VertexKeys* keys_;
  u64 arcs_read_ = 0;
};

}  // namespace kleene
