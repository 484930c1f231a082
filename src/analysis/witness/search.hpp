#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "analysis/witness/open_arcs.hpp"
#include "kleene/result.hpp"

namespace kleene {

/// The converged distances of one query, as `Harvest::state_rows` gives them.
struct StateValues {
  std::vector<NodeId> vertices;
  std::vector<i64> keys;
};

/// Finds the witnesses of one query after another, in time that follows what it visits.
class WitnessSearch {
 public:
  WitnessSearch(const Queries& queries, const Incidence& edges)
      : queries_(queries), graph_(*queries.graph().data()), arcs_(queries, edges) {}
  WitnessSearch(const WitnessSearch&) = delete;
  WitnessSearch& operator=(const WitnessSearch&) = delete;
  ~WitnessSearch();

  /// `targets` are the nodes that will be asked for, once each. Only weighted distances need
  /// `values`.
  void begin(std::size_t query, std::span<const NodeId> targets, const StateValues& values);
  /// The query must report `target`.
  Witness path_to(NodeId target);
  /// A measure of the work so far.
  u64 arcs_read() const { return arcs_read_; }

 private:
  using Vertex = OpenArcs::Vertex;

  /// Each counts from 1, and is 0 while unknown.
  struct Marks {
    /// Edges from a seed.
    u32 level;
    /// Edges to the present target.
    u32 depth;
    /// Its place in `steps_`.
    u32 step;
  };

  /// The lowest row by which a vertex is entered from the level before.
  struct Step {
    Vertex to;
    NodeId from = no_node;
    LabelId label = 0;
    EdgeIndex row = ~EdgeIndex{0};
    u64 from_states = 0;

    void offer(const Step& other) {
      if (std::tie(other.row, other.from) < std::tie(row, from)) *this = other;
      if (other.row == row && other.from == from) from_states |= other.from_states;
    }
  };

  struct SpareMarks;

  /// One of the two breadth-first searches.
  struct Side {
    std::vector<Vertex> visited;
    std::size_t last_layer = 0;
    /// Arcs read so far, and those of the last layer.
    u64 cost = 0;
  };

  std::size_t place(Vertex vertex) const { return arcs_.place(vertex); }
  Marks& marks(Vertex vertex) { return marks_[place(vertex)]; }

  void clear();
  void make_room();
  void forget_target();
  template <bool Leaving, class Wanted, class Visit>
  void for_each_arc(Vertex vertex, Wanted wanted, Visit visit);
  bool is_tight(Vertex tail, Vertex head, EdgeIndex edge) const;
  template <bool Leaving>
  void add(Vertex vertex, u32 distance);
  template <bool Leaving>
  bool grow();
  void meet(Vertex goal);
  bool enters_from(Vertex vertex, u32 level);
  Step step_into(Vertex vertex);

  const Queries& queries_;
  const GraphData& graph_;
  OpenArcs arcs_;
  u64 arcs_read_ = 0;
  bool weighted_ = queries_.analysis() == Analysis::distances;
  /// Pages that are never touched cost nothing, so these are not the size of the product graph.
  Array<Marks> marks_;
  /// Each value, with its bits flipped so that 0 is none.
  Array<i64> keys_;
  std::vector<NodeId> keyed_;
  std::size_t targets_left_ = 0;
  Side forward_;
  Side backward_;
  /// Vertices whose level came from the backward search, and holds for the present target only.
  std::vector<Vertex> lent_;
  std::vector<Step> steps_;
};

}  // namespace kleene
