// The shape, values, width and node order that suit a search on a device.
#pragma once

#include <string_view>

#include "graph/layout.hpp"
#include "graph/profile.hpp"
#include "plan/figures.hpp"
#include "plan/launch_plan.hpp"

namespace kleene {

/// What a search runs: a built-in program, or a user's rules over a key or a cell for each node.
enum class ProgramKind { built_in, keyed_rules, cell_rules };

/// Like queries over one graph.
struct Search {
  Analysis analysis = Analysis::reach;
  u64 query_count = 1;
  GraphProfile profile{};
  EdgeIndex arc_count = 0;
  u32 state_count = 1;
  bool limits = false;
  bool real = false;
  bool ordered = true;
  double max_weight = 1;
  /// Narrower distances have overflowed on this graph.
  ValueKind least_values = ValueKind::narrow16;
  ProgramKind program = ProgramKind::built_in;
  /// The queries have the same seeds, as what-ifs do, so their frontiers nearly coincide.
  bool same_seeds = false;
  /// Each query keeps a row for every node that it reaches.
  bool every_row = false;
  /// The profile's `reach_share` comes from these very queries, and is no guess.
  bool reach_is_known = false;

  u64 value_count() const { return u64{profile.node_count} * state_count; }
};

struct Strategy {
  Shape shape = Shape::grid;
  /// A fixed phrase.
  std::string_view reason{};
  ValueKind values = ValueKind::bit;
  /// The best width, and the least that memory may cut it to.
  u32 width = 1;
  u32 least_width = 1;
  /// The topologies that this shape has for these values.
  unsigned topologies = every_topology;
  /// What the passes would bring, if they are taken.
  NodeOrder order = NodeOrder::user;
  bool pulls = false;
  /// An estimate for all the queries, with the graph resident and every pass on.
  double total_ns = 0;
};

/// A forced shape is obeyed; a forced topology leads to a shape and values that have it.
Strategy choose_strategy(const Search& search, DeviceKind device, unsigned processors,
                         std::optional<Shape> shape, std::optional<Topology> topology);

/// Of one team's frontier queue. Queues stay a small part of the budget.
u32 queue_capacity(const Search& search, const DeviceFigures& figures, const LaunchPlan& plan,
                   u64 budget_bytes);

/// For `LaunchPlan::ready_arcs`.
u32 ready_arcs(const Search& search, const DeviceFigures& figures, const LaunchPlan& plan);

/// For `LaunchPlan::rows_per_query`, where a query is likely to report `likely_rows` of its columns
/// and a batch has already needed `least_rows`. 0 where a place for every column costs little more.
u64 rows_per_query(const Search& search, u64 column_count, double likely_rows, u64 least_rows);

}  // namespace kleene
