#pragma once

#include "analysis/barriers.hpp"
#include "analysis/witness/incidence.hpp"
#include "language/nfa.hpp"

namespace kleene {

/// The arcs that one query may walk, between nodes in the states of its automaton.
class OpenArcs {
 public:
  struct Vertex {
    NodeId node;
    u32 state;
  };

  OpenArcs(const Queries& queries, const Incidence& edges)
      : queries_(queries), graph_(*queries.graph().data()), edges_(edges) {}

  void use(std::size_t query) {
    const Traversal& traversal = queries_.traversals()[queries_.traversal_of(query)];
    direction_ = traversal.direction;
    automaton_ = traversal.automaton ? &*traversal.automaton : nullptr;
    barriers_.use(queries_, query);
  }

  std::size_t vertex_count() const {
    return place({0, automaton_ != nullptr ? automaton_->state_count : 1});
  }
  std::size_t place(Vertex vertex) const {
    return std::size_t{vertex.state} * graph_.node_count + vertex.node;
  }
  /// Open or not.
  EdgeIndex degree(NodeId node, bool leaving) const {
    return edges_.degree(node, direction_, leaving);
  }
  LabelId label(EdgeIndex edge) const { return code(edge, false) / 2; }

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
  void for_each(Vertex vertex, Wanted wanted, Visit visit) const {
    const bool barred = !barriers_.empty();
    const auto try_arc = [&](NodeId node, EdgeIndex edge, bool backward) {
      const auto try_state = [&](u32 state) {
        const Vertex other{node, state};
        if (!wanted(other, edge)) return;
        const NodeId tail = Leaving ? vertex.node : node;
        const NodeId head = Leaving ? node : vertex.node;
        if (!barred || barriers_.admit(tail, head, code(edge, backward))) visit(other, edge);
      };
      if (automaton_ == nullptr) return try_state(0);
      const auto& moves = Leaving ? automaton_->moves : automaton_->moves_back;
      const u32 kind = automaton_->classes[code(edge, backward)];
      for_each_state(moves[vertex.state * automaton_->class_count + kind], try_state);
    };
    edges_.for_each(vertex.node, direction_, Leaving, try_arc);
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
  Barriers barriers_;
};

}  // namespace kleene
