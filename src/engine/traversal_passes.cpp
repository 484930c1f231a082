#include "engine/traversal_passes.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "graph/layout_cache.hpp"

namespace kleene {
namespace {

/// Less than this is read back as it is sooner than it is compacted.
constexpr u64 compaction_bytes = 1 << 14;
/// About what it takes to capture and instantiate a CUDA graph.
constexpr double capture_ns = 100e3;
/// Numbering by degree keeps the hubs of a wide search in the cache. A narrower one fits anyway.
constexpr double reorder_reach = 1.0 / 256;
/// The rest are for GPUs alone.
constexpr std::size_t layout_pass_count = 2;

std::string_view unless(bool suited, std::string_view why) { return suited ? "" : why; }

/// Charges an offer for building one more side of the layout, and bringing it to the device.
void charge(PassOffer& offer, double item_ns, const JobSize& job, const Device& device) {
  const u64 arc_bytes = sizeof(NodeId) + job.weight_bytes + (job.layout.codes ? sizeof(u32) : 0);
  offer.scratch_bytes = graph_bytes(job.node_count, sizeof(EdgeIndex), job.arc_count, arc_bytes);
  const auto items = static_cast<double>(job.node_count + job.arc_count);
  offer.cost_ns =
      items * item_ns / thread_count(device.threads()) +
      static_cast<double>(offer.scratch_bytes) * figures_of(device.info().kind).upload_ns;
}

}  // namespace

PassVerdicts choose_traversal_passes(const Queries& queries, const TraversalDemand& demand,
                                     const TraversalPlan& plan, const JobSize& job,
                                     const TraversalPast& past, Device& device) {
  const Overrides& forced = queries.request().overrides;
  const bool must_pull = forced.topology && (topology_bit(*forced.topology) &
                                             plan.strategy.topologies & pull_topologies) != 0;
  const bool pulls = plan.strategy.pulls && !forced.topology;
  const bool reorders = plan.strategy.order != NodeOrder::user;
  const bool gpu = device.info().kind == DeviceKind::cuda;
  const bool fuses =
      past.stage_pressure.value_or(1) >= figures_of(device.info().kind).stage_pressure;

  std::array offers{
      PassOffer{.pass = Pass::reorder,
                .unsuited = unless(reorders, "the graph has neither hubs nor depth"),
                .min_frontier_items = layout_figures.reorder_items},
      PassOffer{.pass = Pass::transpose,
                .unsuited = unless(pulls, "this search would not pull"),
                .min_frontier_items = layout_figures.transpose_items},
      PassOffer{.pass = Pass::reuse, .mandatory = true},
      PassOffer{.pass = Pass::fusion,
                .unsuited = unless(fuses, "launches were a negligible part of earlier batches")},
      PassOffer{.pass = Pass::replay, .cost_ns = capture_ns},
      PassOffer{.pass = Pass::compaction, .min_readback_bytes = compaction_bytes}};

  const GraphData& graph = *queries.graph().data();
  LayoutKey key = job.layout;
  key.order = plan.strategy.order;
  if (reorders && !is_prepared(graph, key)) {
    const bool by_degree = key.order == NodeOrder::degree;
    if (by_degree && plan.strategy.shape == Shape::block &&
        plan.search.profile.reach_share < reorder_reach) {
      offers[0].unsuited = "each search reaches little of the graph";
    } else if (past.awaits_trial) {
      offers[0].unsuited = "a first batch will show how far the searches go";
    }
    charge(offers[0], by_degree ? layout_figures.degree_order_ns : layout_figures.locality_order_ns,
           job, device);
    key.order = NodeOrder::user;
  }
  key.pull = true;
  if (pulls && !job.symmetric && !is_prepared(graph, key)) {
    charge(offers[1], layout_figures.transpose_ns, job, device);
  }

  const bool rows = job.harvest == Harvest::rows || job.harvest == Harvest::state_rows;
  const double served = past.work_ns / std::max(plan.query_ns, 1.0);
  PassVerdicts verdicts = choose_passes(
      std::span(offers).first(gpu ? offers.size() : layout_pass_count),
      {.frontier_items = job.node_count + job.arc_count,
       .readback_bytes = rows ? job.column_count * demand.query_count * sizeof(u32) : 0,
       .query_ns = plan.query_ns,
       .queries = demand.long_run ? HUGE_VAL : static_cast<double>(demand.query_count) + served,
       .scratch_budget_bytes = host_scratch_bytes()},
      device.evidence(), forced);
  if (must_pull) verdicts[Pass::transpose] = {true, "the forced topology needs it"};
  return verdicts;
}

}  // namespace kleene
