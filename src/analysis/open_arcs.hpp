#pragma once

#include "analysis/barriers.hpp"
#include "analysis/incidence.hpp"
#include "graph/columns.hpp"
#include "kleene/result.hpp"
#include "language/nfa.hpp"
#include "portable/programs.hpp"

namespace kleene {

template <class Weight>
using DistancesOf =
    std::conditional_t<std::is_floating_point_v<Weight>, RealDistances, WideDistances<Weight>>;

/// A node in a state of a query's automaton.
struct Vertex {
  NodeId node;
  u32 state;
};

/// The arcs that one query may walk.
class OpenArcs {
 public:
  OpenArcs(const Queries& queries, const Incidence& edges)
      : queries_(queries), graph_(*queries.graph().data()), edges_(edges) {}

  void use(std::size_t query) {
    const Traversal& traversal = queries_.traversals()[queries_.traversal_of(query)];
    direction_ = traversal.direction;
    const Automaton* automaton = traversal.automaton ? &*traversal.automaton : nullptr;
    if (automaton != nullptr && automaton != automaton_) classes_ = automaton->classes();
    automaton_ = automaton;
    barriers_.use(queries_, query);
  }

  const GraphData& graph() const { return graph_; }
  std::size_t vertex_count() const {
    return place({0, automaton_ != nullptr ? automaton_->state_count : 1});
  }
  /// `Queries` has checked that places fit.
  u32 place(Vertex vertex) const { return vertex.state * graph_.node_count + vertex.node; }
  Vertex vertex(u32 place) const {
    if (place < graph_.node_count) return {place, 0};
    return {place % graph_.node_count, place / graph_.node_count};
  }
  /// Open or not.
  EdgeIndex degree(NodeId node, bool leaving) const {
    return edges_.degree(node, direction_, leaving);
  }
  /// The same, for arcs that are about to be read.
  EdgeIndex fetch(NodeId node, bool leaving) const {
    edges_.prefetch(node, direction_, leaving);
    return degree(node, leaving);
  }
  LabelId label(EdgeIndex edge) const { return code(edge, false) / 2; }
  /// Room for so many edges, with `node` in every place.
  Witness blank_witness(std::size_t length, NodeId node) const {
    return {std::vector<NodeId>(length + 1, node), std::vector<EdgeIndex>(length),
            std::vector<LabelId>(graph_.labels.size() == 0 ? 0 : length)};
  }

  template <class Visit>
  void for_each_start(std::span<const NodeId> seeds, Visit visit) const {
    const u64 states = automaton_ != nullptr ? automaton_->start_states : 1;
    for (const NodeId seed : seeds) {
      for_each_state(states, [&](u32 state) { visit(Vertex{seed, state}); });
    }
  }

  /// Calls `visit(other, edge)` for each open arc that leaves `vertex`, or enters it. The cheaper
  /// test `wanted(other, edge)` comes first.
  template <bool Leaving, class Wanted, class Visit>
  [[gnu::flatten]] void for_each(Vertex vertex, Wanted wanted, Visit visit) const {
    const bool barred = !barriers_.empty();
    const auto try_arc = [&](Vertex other, EdgeIndex edge, bool backward) {
      if (!wanted(other, edge)) return;
      const NodeId tail = Leaving ? vertex.node : other.node;
      const NodeId head = Leaving ? other.node : vertex.node;
      if (!barred || barriers_.admit(tail, head, code(edge, backward))) visit(other, edge);
    };
    if (automaton_ == nullptr) {
      return edges_.for_each(vertex.node, direction_, Leaving,
                             [&](NodeId node, EdgeIndex edge, bool backward) {
                               try_arc({node, 0}, edge, backward);
                             });
    }
    const u64* moves = (Leaving ? automaton_->moves : automaton_->moves_back).data() +
                       std::size_t{vertex.state} * automaton_->class_count;
    edges_.for_each(vertex.node, direction_, Leaving,
                    [&](NodeId node, EdgeIndex edge, bool backward) {
                      for_each_state(moves[classes_[code(edge, backward)]], [&](u32 state) {
                        try_arc({node, state}, edge, backward);
                      });
                    });
  }

 private:
  u32 code(EdgeIndex edge, bool backward) const {
    const auto& codes = graph_.edges.codes;
    return (codes.empty() ? 0 : codes[edge]) + arc_code(0, backward);
  }

  const Queries& queries_;
  const GraphData& graph_;
  const Incidence& edges_;
  Direction direction_ = Direction::forward;
  /// Null if every walk matches.
  const Automaton* automaton_ = nullptr;
  std::vector<u32> classes_;
  Barriers barriers_;
};

}  // namespace kleene
