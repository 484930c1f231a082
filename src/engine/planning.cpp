#include "engine/planning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/batch.hpp"
#include "engine/traversal_passes.hpp"
#include "graph/graph_data.hpp"
#include "graph/layout_cache.hpp"
#include "kleene/error.hpp"
#include "kleene/plan/convergence.hpp"
#include "kleene/plan/fusion.hpp"
#include "language/rules/kernel.hpp"
#include "plan/checked.hpp"

namespace kleene {
namespace {

/// More queries in a batch would only hold up its sink and its progress, unless the graph is so
/// large that going over its nodes once is much of the batch's time.
constexpr u64 most_batch_queries = 1 << 16;
constexpr u64 nodes_per_batch_query = 32;
/// From this many, one batch without a renumbering costs little of the whole.
constexpr u64 many_batches = 8;
/// The fusion pressure at which a wave fuses the most rounds.
constexpr double full_wave_pressure = 0.5;
/// Where a pull is free, only the frontier of a long thin tail is left to a push.
constexpr float free_pull_share = 1.0F / 1024;

u32 weight_bytes(const Weights& weights) {
  return std::visit(
      []<class Column>(const Column&) -> u32 {
        if constexpr (std::is_same_v<Column, std::monostate>) {
          return 0;
        } else {
          return sizeof(typename Column::element_type);
        }
      },
      weights);
}

double latest_pressure(std::span<const DispatchSample> samples, double overhead_ns) {
  thread_local std::vector<double> pressures;
  fusion_pressure(samples, {.overhead_ns = overhead_ns}, pressures);
  return pressures.back();
}

class Planner {
 public:
  Planner(const Queries& queries, const TraversalDemand& demand, const GraphHistory& history,
          const Lease& lease, u64 budget)
      : queries_(queries),
        demand_(demand),
        traversal_(queries.traversals()[demand.traversal]),
        graph_(*queries.graph().data()),
        forced_(queries.request().overrides),
        history_(history),
        totals_(history.totals()),
        lease_(lease),
        device_(lease.device().info()),
        figures_(figures_of(device_.kind)),
        budget_(budget),
        shared_bytes_(Batch::shared_bytes(queries, traversal_)),
        plan_{.search = search_of(queries, demand, totals_)} {}

  TraversalPlan plan() && {
    size_job();
    choose_shape(forced_.shape);
    // One query at a time needs the least memory.
    if (!forced_.shape && plan_.strategy.shape == Shape::lanes && !fits(narrowest(lean_))) {
      choose_shape(Shape::grid);
      plan_.strategy.reason = "lanes do not fit the budget";
    }
    if (!device_.grid_barrier) {
      choose_shape(Shape::block);
      plan_.strategy.reason = "the device has no barrier across its blocks";
    }
    choose_passes();
    choose_row_room();
    choose_topologies();
    fit_memory();
    limit_batches();
    return plan_;
  }

 private:
  void size_job() {
    const Search& search = plan_.search;
    u64 columns = demand_.harvest == Harvest::state_rows ? search.value_count() : graph_.node_count;
    const bool has_targets = traversal_.targets && demand_.harvest != Harvest::state_rows;
    if (has_targets) columns = std::min(columns, traversal_.target_bound);
    const LayoutKey layout = plain_layout(queries_, traversal_);
    const u64 rounds = default_round_budget(search.value_count(), search.ordered);
    lean_ = {.layout = layout,
             .node_count = graph_.node_count,
             .arc_count = search.arc_count,
             .weight_bytes = layout.weights ? weight_bytes(graph_.edges.weights) : 0,
             .symmetric = layout_size(graph_, layout).symmetric,
             .state_count = search.state_count,
             .column_count = columns,
             .has_targets = has_targets,
             .analysis = search.analysis,
             .harvest = demand_.harvest,
             .plan = {.round_budget = plan_convergence({.round_budget = rounds}).round_budget,
                      .ordered = search.ordered}};
    if (layout.weights && search.profile.mean_weight > 0) {
      lean_.plan.first_step = search.profile.mean_weight;
    }
    if (const rules::Kernel* kernel = queries_.kernel()) size_rules(*kernel);
  }

  void size_rules(const rules::Kernel& kernel) {
    lean_.rules = size_of_rules(&kernel);
    lean_.plan.first_step = kernel.step.value_or(1);
    if (kernel.step) return;
    lean_.plan.round_budget = queries_.request().max_rounds;
    if (lean_.plan.round_budget != 0) return;
    // Enough for values to cross the graph a few times, and for a counter to climb to its cap. So
    // many rounds could take days if each were over a whole large graph, hence a bound on arcs.
    const u64 states = u64{lean_.state_count} * kernel.state_count();
    lean_.plan.round_budget = 4 * states * graph_.node_count + 100'000;
    lean_.plan.arc_budget = 2048 * states * lean_.arc_count + 100'000'000;
  }

  void choose_shape(std::optional<Shape> shape) {
    plan_.strategy =
        choose_strategy(plan_.search, device_.kind, device_.processors, shape, forced_.topology);
    plan_.query_ns = plan_.strategy.total_ns / static_cast<double>(demand_.query_count);
    lean_.plan.shape = plan_.strategy.shape;
    lean_.plan.values = plan_.strategy.values;
    lean_.plan.width = plan_.strategy.width;
    allow(lean_.plan,
          forced_.topology ? wanted_topologies() & ~pull_topologies : sparse_topologies);
    recent_ = history_.recent(device_.kind, lean_.plan.shape, lean_.plan.values);
  }

  unsigned wanted_topologies() const {
    return forced_.topology ? topology_bit(*forced_.topology) : every_topology;
  }

  /// Where the shape has none of these, it gets the leanest that it does have.
  void allow(LaunchPlan& plan, unsigned topologies) const {
    const unsigned possible = plan_.strategy.topologies;
    const unsigned sparse = possible & topology_bit(Topology::sparse);
    plan.rule.allowed = topologies & possible;
    if (plan.rule.allowed == 0) {
      plan.rule.allowed = sparse != 0 ? sparse : topology_bit(Topology::hybrid);
    }
  }

  NodeOrder better_order() const {
    return plan_.strategy.order == NodeOrder::user ? NodeOrder::degree : plan_.strategy.order;
  }

  void choose_passes() {
    TraversalPast past{.work_ns = totals_.work_on(device_.kind)};
    past.awaits_trial = !plan_.search.reach_is_known && !demand_.long_run &&
                        demand_.query_count / many_batches >= timely_queries(lean_.plan.width);
    if (recent_.count > 0) {
      past.stage_pressure =
          latest_pressure(std::span(recent_.launches).first(recent_.count), figures_.launch_ns);
    }
    plan_.passes = choose_traversal_passes(queries_, demand_, plan_, lean_, past, lease_.device());
    if (device_.kind == DeviceKind::cuda) {
      lean_.plan.replay = plan_.passes[Pass::replay].on;
      lean_.plan.fuse_stages = plan_.passes[Pass::fusion].on;
      lean_.plan.compact_rows = plan_.passes[Pass::compaction].on;
    }
    full_ = lean_;
    full_.layout.pull = plan_.passes[Pass::transpose].on;
    if (plan_.passes[Pass::reorder].on) full_.layout.order = better_order();
    allow(full_.plan, wanted_topologies() & (full_.layout.pull ? ~0U : ~pull_topologies));
  }

  void choose_row_room() {
    if (demand_.harvest < Harvest::rows || demand_.dense || !lean_.plan.compact_rows) return;
    const Findings& found = demand_.findings;
    const double likely = found.queries > 0 ? found.rows / static_cast<double>(found.queries)
                                            : plan_.search.profile.reach_share *
                                                  static_cast<double>(lean_.column_count);
    lean_.plan.rows_per_query =
        rows_per_query(plan_.search, lean_.column_count, likely, found.least_rows);
    if (lean_.plan.rows_per_query != 0 && !fits(narrowest(lean_))) lean_.plan.rows_per_query = 0;
    full_.plan.rows_per_query = lean_.plan.rows_per_query;
  }

  TopologyPolicy topology_policy() const {
    TopologyPolicy policy = figures_.topology;
    if (full_.plan.shape == Shape::lanes)
      policy.frontier = figures_.lane_frontier.value_or(policy.frontier);
    TopologyThresholds& frontier = policy.frontier;
    if (lean_.plan.shape == Shape::block) {
      frontier.bitmap_share = std::max(frontier.bitmap_share, figures_.block_bitmap_share);
    } else if (lean_.plan.values == ValueKind::bit &&
               lean_.arc_count * lean_.state_count <= figures_.free_pull_arcs) {
      frontier.pull_share = free_pull_share;
    }
    return policy;
  }

  TopologyThresholds within_team(TopologyThresholds thresholds) const {
    if (device_.kind != DeviceKind::cuda) return thresholds;
    // A wave that outgrows its blocks' shared memory is handed back after one round, at a loss.
    const unsigned blocks = lean_.plan.shape == Shape::block ? 1 : device_.processors;
    thresholds.wave_nodes =
        std::min(thresholds.wave_nodes, static_cast<float>(blocks * figures_.block_wave_nodes));
    // One query's pull for bits mostly ends in a row's head, however full the frontier is.
    if (lean_.plan.shape != Shape::lanes && lean_.plan.values == ValueKind::bit)
      thresholds.block_share = HUGE_VALF;
    return thresholds;
  }

  void choose_topologies() {
    const GraphProfile& profile = plan_.search.profile;
    // Until a batch has run, the estimate stands in for one.
    plan_.size = full_;
    const DispatchSample expected{.cost_ns = plan_.strategy.total_ns};
    const DispatchSample first = round_of(plan_, demand_.query_count, expected);
    const auto rounds = recent_.count > 0
                            ? std::span<const DispatchSample>(recent_.rounds).first(recent_.count)
                            : std::span(&first, 1);
    // A team that has a query to itself waits for nobody.
    const double barrier_ns = full_.plan.shape == Shape::block ? 0 : figures_.barrier_ns;
    const double pressure = latest_pressure(rounds, barrier_ns);
    const double depth = std::max(profile.depth, 1.0);
    const u64 readback = recent_.count > 0 ? recent_.launches[recent_.count - 1].readback_bytes : 0;
    plan_.topology = plan_topology({.sample = {rounds.back().cost_ns, profile.reach_share / depth,
                                               readback / static_cast<u64>(depth)},
                                    .node_count = plan_.search.value_count(),
                                    .edge_count = lean_.arc_count * lean_.state_count,
                                    .required_bytes = bytes_of(narrowest(full_)),
                                    .budget_bytes = std::max<u64>(budget_, 1),
                                    .overhead_ns = barrier_ns,
                                    .fusion_pressure = pressure,
                                    .grid_barrier = device_.grid_barrier},
                                   recent_.topology, topology_policy());

    const u32 most = figures_.most_fused_rounds;
    const auto earned = static_cast<u32>(most * pressure / full_wave_pressure);
    for (JobSize* size : {&lean_, &full_}) {
      size->plan.rule.thresholds = within_team(plan_.topology.rule.thresholds);
      size->plan.rule.node_count = plan_.topology.rule.node_count;
      size->plan.fused_rounds =
          forced_.topology ? most : std::min(std::bit_ceil(std::max(earned, 2U)), most);
    }
  }

  void fit_memory() {
    const JobSize lean = narrowest(lean_);
    const Footprint sparse = footprint_of(lean);
    const u64 sparse_bytes = bytes_of(lean);
    const u64 fixed = sparse_bytes - sparse.scratch;
    const MemoryPlan least =
        plan_memory({.topology = forced_.topology.value_or(plan_.topology.topology),
                     .graph_bytes = sparse.graph,
                     .frontier_bytes = sparse.frontier_per_query + demand_.most_own_bytes,
                     .scratch_bytes = std::max(bytes_of(narrowest(full_)), sparse_bytes) - fixed,
                     .sparse_scratch_bytes = sparse.scratch,
                     .output_bytes = sparse.output_per_query,
                     .budget_bytes = budget_});
    const bool tight =
        !forced_.topology && plan_.topology.memory_pressure > figures_.topology.tight_memory;
    JobSize& size = plan_.size;
    size = least.fell_back ? lean_ : full_;
    if (!forced_.topology) allow(size.plan, size.plan.rule.allowed & plan_.topology.rule.allowed);
    if (tight) size.layout.pull = false;
    if (full_.layout.pull != size.layout.pull) plan_.passes[Pass::transpose] = {false, "no room"};
    if (full_.layout.order != size.layout.order) plan_.passes[Pass::reorder] = {false, "no room"};

    for (;; size.plan.width = std::max(size.plan.width / 2, plan_.strategy.least_width)) {
      size.plan.queue_capacity = queue_capacity(plan_.search, figures_, size.plan, budget_);
      plan_.footprint = footprint_of(size);
      if (size.plan.width == plan_.strategy.least_width || holds_a_traversal()) break;
    }
    size.plan.ready_arcs = ready_arcs(plan_.search, figures_, size.plan);
    plan_.memory = least;
  }

  bool holds_a_traversal() const {
    const u64 queries = std::min<u64>(plan_.size.plan.width, demand_.query_count);
    return bytes_of(plan_.footprint, queries) <= budget_ &&
           queries * plan_.footprint.output_per_query <= figures_.batch_output_bytes;
  }

  void limit_batches() {
    const Footprint& footprint = plan_.footprint;
    const u64 width = plan_.size.plan.width;
    const u64 each =
        footprint.frontier_per_query + footprint.output_per_query + demand_.most_own_bytes;
    const u64 most = std::max(most_batch_queries, graph_.node_count / nodes_per_batch_query);
    u64 queries =
        std::min({timely_queries(width),
                  figures_.batch_output_bytes / std::max<u64>(footprint.output_per_query, 1),
                  traversal_.lanes_differ ? mask_lanes : most});
    // Lanes that a batch leaves empty cost as much as full ones.
    if (plan_.size.plan.shape == Shape::lanes) {
      const u64 affordable = (budget_ - footprint.graph - footprint.scratch) / each;
      if (affordable >= width && affordable < demand_.query_count)
        queries = std::min(queries, affordable);
      if (queries > width) queries -= queries % width;
    }
    plan_.batch_queries = std::max<u64>(queries, 1);
  }

  /// How many queries take a batch's time. Past the horizon of the findings, each search may cross
  /// the whole graph.
  u64 timely_queries(u64 width) const {
    const auto within_time = [&](double query_ns) {
      return static_cast<u64>(figures_.batch_ns / std::max(query_ns, 1.0));
    };
    const u64 least = std::max(width, figures_.least_batch_queries);
    if (demand_.query_count <= least) return least;
    Search whole = plan_.search;
    whole.profile.reach_share = 1;
    const Strategy worst = choose_strategy(whole, device_.kind, device_.processors,
                                           plan_.strategy.shape, forced_.topology);
    return std::max({least, within_time(worst.total_ns / static_cast<double>(demand_.query_count)),
                     std::min(within_time(plan_.query_ns), demand_.findings.horizon())});
  }

  JobSize narrowest(JobSize size) const {
    size.plan.width = plan_.strategy.least_width;
    size.plan.queue_capacity = queue_capacity(plan_.search, figures_, size.plan, budget_);
    return size;
  }

  Footprint footprint_of(const JobSize& size) const {
    Footprint footprint = lease_.backend().footprint(size);
    footprint.scratch = checked_sum(footprint.scratch, shared_bytes_);
    return footprint;
  }

  u64 bytes_of(const Footprint& footprint, u64 queries) const {
    const u64 each = checked_sum(footprint.frontier_per_query, footprint.output_per_query,
                                 demand_.most_own_bytes);
    return checked_sum(footprint.graph, footprint.scratch, checked_product(queries, each));
  }

  /// With one query.
  u64 bytes_of(const JobSize& size) const { return bytes_of(footprint_of(size), 1); }
  bool fits(const JobSize& size) const { return bytes_of(size) <= budget_; }

  const Queries& queries_;
  const TraversalDemand& demand_;
  const Traversal& traversal_;
  const GraphData& graph_;
  const Overrides& forced_;
  const GraphHistory& history_;
  GraphHistory::Totals totals_;
  const Lease& lease_;
  const DeviceInfo& device_;
  const DeviceFigures& figures_;
  u64 budget_;
  u64 shared_bytes_;
  TraversalPlan plan_;
  RecentBatches recent_;
  /// The job with the passes that were chosen, and with none that takes memory.
  JobSize full_;
  JobSize lean_;
};

}  // namespace

TraversalPlan plan_traversal(const Queries& queries, const TraversalDemand& demand,
                             const GraphHistory& history, const Lease& lease, u64 budget) {
  const TraversalPlan plan = Planner(queries, demand, history, lease, budget).plan();
  if (demand.harvest != Harvest::per_node || demand.findings.queries == 0 ||
      demand.query_count <= plan.batch_queries) {
    return plan;
  }
  // A count for each node costs every batch the whole graph. Few rows are counted for less.
  TraversalDemand of_rows = demand;
  of_rows.harvest = Harvest::rows;
  try {
    const TraversalPlan listed = Planner(queries, of_rows, history, lease, budget).plan();
    const u64 count_bytes = u64{plan.size.node_count} * sizeof(u32);
    const bool cheaper = listed.batch_queries >= plan.batch_queries &&
                         listed.footprint.output_per_query <= count_bytes / listed.batch_queries;
    return cheaper ? listed : plan;
  } catch (const MemoryError&) {
    return plan;
  }
}

DispatchSample round_of(const TraversalPlan& plan, u64 query_count, const DispatchSample& launch) {
  // By the graph's depth, since a count of rounds would itself depend on how many were fused.
  const double traversals = std::ceil(static_cast<double>(query_count) / plan.size.plan.width);
  const double rounds = traversals * std::max(plan.search.profile.depth, 1.0);
  return {.cost_ns = launch.cost_ns / rounds, .density = launch.density};
}

}  // namespace kleene
