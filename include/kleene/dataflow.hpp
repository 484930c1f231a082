#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kleene/engine.hpp"
#include "kleene/graph.hpp"
#include "kleene/query.hpp"
#include "kleene/result.hpp"

namespace kleene {

/// A fact holds at a node that generates it, and flows on into nodes that do not kill it.
struct Fact {
  std::string name{};
  std::vector<NodeId> gen{};
  std::vector<NodeId> kill{};
};

/// A gen/kill analysis. Each fact is one query.
struct DataflowRequest {
  std::vector<Fact> facts{};
  /// A fact must hold at every predecessor, of which there is at least one, and not merely at some.
  bool must = false;
  /// For every fact. An avoided node kills them all. With `must`, only `to`, `labels` and `avoid`.
  Restrictions restrictions{};
  Direction direction = Direction::forward;
  Output output = Output::rows;
  /// Adds to each row a path from a node that generates the fact. Not with `must`.
  bool paths = false;
  Overrides overrides{};
};

/// Reports the nodes at which each fact holds, as a reach request would.
Report dataflow(Engine& engine, const Graph& graph, const DataflowRequest& request, Sink& sink,
                Control* control = nullptr);

/// Collects the answer in memory.
Answer dataflow(Engine& engine, const Graph& graph, const DataflowRequest& request,
                Control* control = nullptr);

/// Reads files of `fact node` rows. Facts come in order of first appearance, `gen_path` first.
std::vector<Fact> read_gen_kill(const std::string& gen_path,
                                const std::optional<std::string>& kill_path, const Graph& graph);

}  // namespace kleene
