#include "backend/cuda/parameters.hpp"

#include <algorithm>
#include <cstring>

#include "language/rules/kernel.hpp"

namespace kleene::cuda {
namespace {

/// Returns the word offset of the items, which is 16-byte aligned and never 0.
template <class T>
u32 append(std::vector<u32>& input, std::span<const T> items) {
  const std::size_t offset = input.size() / 4 * 4 + 4;
  input.resize(offset + items.size_bytes() / sizeof(u32));
  if (!items.empty()) std::memcpy(&input[offset], items.data(), items.size_bytes());
  return static_cast<u32>(offset);
}

void pack_input(const Job& job, device::Parameters& p, std::vector<u32>& input) {
  input.clear();
  if (job.query_count == 1 && job.seed_offsets[1] - job.seed_offsets[0] == 1) {
    p.lone_seed = job.seeds[job.seed_offsets[0]];
  } else {
    p.input.seed_offsets = append(input, job.seed_offsets);
    p.input.seeds = append(input, job.seeds);
  }
  if (!job.limits.empty()) p.input.limits = append(input, job.limits);
  if (job.targets) p.input.targets = append(input, *job.targets);
  if (job.targets || job.restricted) p.input.filter = append(input, job.filter_words);
  p.filter = job.filter_index;
  if (job.rules.kernel == nullptr) return;
  p.rules.seed_words = append(input, job.rules.seed_words);
  p.rules.query_words = append(input, job.rules.query_words);
}

}  // namespace

JobSize size_of(const ResidentLayout& graph, const Job& job) {
  const u64 nodes = graph.layout->node_count;
  const u32 states = job.filter_index.state_count;
  const u64 all_columns = job.harvest == Harvest::state_rows ? nodes * states : nodes;
  return {.node_count = graph.layout->node_count,
          .arc_count = graph.arc_count(),
          .state_count = states,
          .column_count = job.targets ? job.targets->size() : all_columns,
          .has_targets = job.targets.has_value(),
          .analysis = job.analysis,
          .harvest = job.harvest,
          .plan = job.plan,
          .rules = size_of_rules(job.rules.kernel)};
}

Variant variant_of(const Weights& weights, EdgeIndex arc_count, const Job& job) {
  const bool weighted = job.analysis == Analysis::distances && job.plan.values != ValueKind::bit;
  return {job.plan.shape,
          job.plan.values,
          weighted ? static_cast<WeightType>(weights.index()) : WeightType::unit,
          needs_wide_offsets(arc_count),
          job.restricted,
          job.filter_index.moves != 0,
          job.rules.kernel != nullptr ? job.rules.kernel->cuda : ""};
}

void describe(const ResidentLayout& graph, const Job& job, const JobSize& size,
              const WorkspacePlan& workspace, device::Parameters& p, std::vector<u32>& input) {
  std::memset(static_cast<void*>(&p), 0, sizeof p);
  const Layout& layout = *graph.layout;
  p.push = graph.push;
  p.pull = graph.pull;
  p.to_user = graph.to_user;
  p.from_user = graph.from_user;
  p.rules.table = graph.rule_table;
  p.node_count = layout.node_count;
  p.linked_count = layout.linked_count;
  p.stride = workspace.stride;
  p.slot_count = workspace.slot_count;
  p.mean_degree = static_cast<float>(graph.arc_count()) /
                  static_cast<float>(std::max<NodeId>(layout.linked_count, 1));

  p.query_count = job.query_count;
  pack_input(job, p, input);

  const LaunchPlan& plan = job.plan;
  p.rule = plan.rule;
  p.width = plan.width;
  p.fused_rounds = plan.fused_rounds;
  p.ready_arcs = plan.ready_arcs;
  p.queue_capacity = plan.queue_capacity;
  p.chunk_capacity = workspace.chunk_capacity;
  p.trail_capacity = workspace.trail_capacity;
  p.round_budget = plan.round_budget;
  p.rules.arc_budget = plan.arc_budget;
  p.first_step = plan.first_step;

  p.ordered = plan.ordered;
  p.cleared = !plan.fuse_stages;
  p.keep_levels = workspace.keep_levels;
  p.column_count = static_cast<u32>(size.column_count);
  p.workspace = workspace.team;
}

}  // namespace kleene::cuda
