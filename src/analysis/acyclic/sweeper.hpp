#pragma once

#include <optional>
#include <vector>

#include "analysis/flow_order.hpp"
#include "analysis/open_arcs.hpp"
#include "analysis/rising_set.hpp"
#include "analysis/vertex_keys.hpp"
#include "backend/backend.hpp"
#include "language/rules/interpreter.hpp"
#include "portable/tally.hpp"

namespace kleene {

/// What one query reports, in the form that a search gives it.
struct Swept {
  Tally tally{};
  /// A distance stuck at the end of its range, or a rule had a fault.
  bool troubled = false;
  std::vector<NodeId> nodes{};
  std::vector<i64> integers{};
  std::vector<double> reals{};
};

/// Solves one query after another, of distances or of rules, in topological order. Used by one
/// thread.
class Sweeper {
 public:
  Sweeper(const Queries& queries, const Incidence& edges, const FlowOrder& order, Harvest harvest,
          const Control* control);

  Swept solve(std::size_t query);

 private:
  void reach(Vertex vertex, i64 key);
  template <class Expand>
  void sweep(Expand expand);
  template <class Weight>
  void sweep_distances(std::size_t query, const Weight* weights);

  void sweep_rules(std::size_t query);
  template <class WordOf>
  void join(Vertex vertex, WordOf word_of);
  i64 word(u32 place, u32 state) const;
  void load_edge(EdgeIndex edge, u32 at);
  void interpret(u32 tail);

  std::vector<u32> reported(std::size_t query);
  Swept harvest(std::vector<u32> places) const;

  const Queries& queries_;
  const FlowOrder& order_;
  Harvest harvest_;
  const Control* control_;
  const rules::Kernel* kernel_;
  u32 cell_words_;
  OpenArcs arcs_;
  const Traversal* traversal_ = nullptr;
  bool troubled_ = false;

  /// With cells, 0 for each vertex that is reached.
  VertexKeys keys_;
  Array<i64> cells_;
  /// By rank.
  RisingSet pending_;
  RisingSet reached_;
  std::optional<rules::Interpreter> interpreter_;
  /// Of the arcs that the interpreter holds.
  std::vector<Vertex> heads_;
  const std::vector<NodeId>* targets_from_ = nullptr;
  std::vector<NodeId> targets_;
};

}  // namespace kleene
