// Spreads a batch over the threads: all of them on each traversal in turn, or a traversal for each.
#include <fmt/core.h>

#include <algorithm>

#include "backend/backend.hpp"
#include "backend/cpu/components.hpp"
#include "backend/cpu/packing.hpp"
#include "backend/cpu/search.hpp"
#include "backend/cpu/set_solver.hpp"
#include "backend/cpu/solution.hpp"
#include "core/host.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace cpu {
namespace {

/// The layout is already where the threads can read it.
struct HostResident final : Resident {
  explicit HostResident(std::shared_ptr<const Layout> held) : layout(std::move(held)) {
    const auto& offsets = layout->push.offsets;
    for (NodeId node = 0; node < layout->linked_count; ++node)
      max_degree = std::max(max_degree, offsets[node + 1] - offsets[node]);
  }

  std::shared_ptr<const Layout> layout;
  u64 max_degree = 0;
};

u32 value_bytes(ValueKind values) {
  if (values == ValueKind::narrow16) return 2;
  return values == ValueKind::narrow32 ? 4 : 8;
}

std::unique_ptr<Search> make_search(const SearchSpec& spec, bool measuring) {
  if (spec.rules) return make_rule_search(spec, measuring);
  if (spec.values == ValueKind::bit)
    return (spec.lanes > 1 ? make_bit_lanes : make_bit_search)(spec, measuring);
  return (spec.lanes > 1 ? make_value_lanes : make_value_search)(spec, measuring);
}

/// A plan asks about the same few specs several times, which would show in a tiny query.
u64 search_bytes(const SearchSpec& spec) {
  using Measured = std::pair<SearchSpec, u64>;
  thread_local std::array<Measured, 8> recent;
  const auto known = std::ranges::find(recent, spec, &Measured::first);
  if (known != recent.end() && known->second != 0) return known->second;
  std::shift_right(recent.begin(), recent.end(), 1);
  recent[0] = {spec, make_search(spec, true)->bytes()};
  return recent[0].second;
}

/// The spec for a team of one.
SearchSpec spec_of(const JobSize& size, bool limited) {
  const LaunchPlan& plan = size.plan;
  SearchSpec spec{.values = plan.values,
                  .slot_count = slots_per_state(size.node_count) * size.state_count,
                  .rules = size.rules};
  spec.queue_capacity = std::min<u64>(plan.queue_capacity, spec.slot_count);
  const bool bits = plan.values == ValueKind::bit;
  if (plan.shape == Shape::lanes) {
    spec.lanes =
        std::min(plan.width, bits ? mask_lanes : value_row_bytes / value_bytes(plan.values));
  }
  if (!bits) {
    spec.weight_bytes = size.analysis == Analysis::distances ? size.weight_bytes : 0;
    return spec;
  }
  spec.in_step = size.analysis != Analysis::reach || limited;
  // Lanes count for each node and state as they go; a single search counts whole rounds only.
  const bool counted = !size.has_targets &&
                       (spec.lanes > 1 ? size.harvest <= Harvest::per_node
                                       : size.harvest == Harvest::tallies && size.state_count == 1);
  spec.levels = size.analysis != Analysis::reach && !counted;
  if (spec.levels && spec.lanes > 1 && size.has_targets)
    spec.target_room = std::bit_ceil(size.column_count);
  return spec;
}

u64 graph_bytes(const JobSize& size) {
  const u64 arc_bytes = sizeof(NodeId) + (size.layout.weights ? size.weight_bytes : 0) +
                        (size.layout.codes ? sizeof(u32) : 0);
  const u64 side = (u64{size.node_count} + 1) * sizeof(EdgeIndex) + size.arc_count * arc_bytes;
  const u64 maps =
      size.layout.order == NodeOrder::user ? 0 : u64{size.node_count} * 2 * sizeof(NodeId);
  const u64 table = size.rules ? size.rules->table_bytes : 0;
  return side * (size.layout.pull && !size.symmetric ? 2 : 1) + maps + table;
}

JobSize size_of(const Layout& layout, const Job& job, const Product& graph) {
  return {.layout = layout.key,
          .node_count = layout.node_count,
          .arc_count = graph.arc_count,
          .weight_bytes = graph.out.weights.item_bytes,
          .symmetric = graph.in.offsets == graph.out.offsets,
          .state_count = graph.filter.index.state_count,
          .column_count = job.targets ? job.targets->size() : layout.node_count,
          .has_targets = job.targets.has_value(),
          .analysis = job.analysis,
          .harvest = job.harvest,
          .plan = job.plan,
          .rules = size_of_rules(job.rules.kernel)};
}

void add_rounds(Telemetry& total, Telemetry& part) {
  for (unsigned topology = 0; topology < topology_count; ++topology) {
    total.rounds_by_topology[topology] += part.rounds_by_topology[topology];
  }
  total.useful_slots += part.useful_slots;
  total.scheduled_slots += part.scheduled_slots;
  if (total.trace.empty()) total.trace = std::move(part.trace);
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(unsigned threads) : info_(describe_host(thread_count(threads))) {}

  const DeviceInfo& info() const override { return info_; }

  u64 available_bytes() override { return free_host_bytes() + scratch_bytes(); }

  Footprint footprint(const JobSize& size) const override {
    // Limits are not known yet, and take the most memory.
    SearchSpec spec = spec_of(size, true);
    const u64 apart = most_searches(size);
    const u64 counts =
        size.harvest == Harvest::per_node ? size.node_count * NodeCounts::bytes_per_node : 0;
    u64 scratch = apart > 1 ? apart * (search_bytes(spec) + counts) : 0;
    spec.threads = size.plan.shape == Shape::block ? 1 : info_.processors;
    scratch = std::max(scratch, search_bytes(spec) + counts);

    const u64 row_bytes =
        sizeof(NodeId) +
        (size.analysis == Analysis::reach ? 0 : row_words(size.rules) * sizeof(i64));
    const u64 most_rows =
        size.plan.rows_per_query != 0 ? size.plan.rows_per_query : size.column_count;
    const u64 rows = size.harvest >= Harvest::rows ? sizeof(QueryRows) + most_rows * row_bytes : 0;
    return {graph_bytes(size), scratch, 0, sizeof(Tally) + rows};
  }

  std::unique_ptr<Resident> upload(std::shared_ptr<const Layout> layout,
                                   Telemetry& /*telemetry*/) override {
    return std::make_unique<HostResident>(std::move(layout));
  }

  std::unique_ptr<Solution> solve(Resident& graph, const Job& job, Telemetry& telemetry) override {
    try {
      const auto& resident = static_cast<HostResident&>(graph);
      const PackedJob packed(job, *resident.layout);
      auto solution = solve_batch(resident, packed.job(), telemetry);
      if (!packed.origins().empty()) solution->move_queries(packed.origins());
      return solution;
    } catch (const std::bad_alloc&) {
      release_scratch();
      throw MemoryError("out of host memory; a lower memory budget makes smaller batches");
    } catch (...) {
      // A search that was stopped has not cleared its values.
      release_scratch();
      throw;
    }
  }

  NodeId weak_components(Resident& graph, const ComponentsJob& job,
                         Telemetry& /*telemetry*/) override {
    const Layout& layout = *static_cast<HostResident&>(graph).layout;
    const u64 room = u64{2} * layout.node_count;
    if (forest_.size() < room) {
      release_scratch();
      forest_ = Array<NodeId>::uninitialised(room);
    }
    return join_components(layout, job, forest_.first(room), info_.processors);
  }

  SetSolution solve_sets(const SetJob& job, Telemetry& /*telemetry*/) override {
    return cpu::solve_sets(job, info_.processors);
  }

  void release_scratch() override {
    searches_.clear();
    forest_ = {};
  }

 private:
  /// How many traversals may run side by side. Lanes do where each needs little memory: then
  /// barriers and each other's caches would cost the threads more than the extra memory does.
  unsigned most_searches(const JobSize& size) const {
    const LaunchPlan& plan = size.plan;
    if (plan.shape == Shape::block) return std::clamp(plan.width, 1U, info_.processors);
    constexpr u64 small_bytes = u64{48} << 20;
    const bool small =
        plan.shape == Shape::lanes && search_bytes(spec_of(size, true)) <= small_bytes;
    return small ? info_.processors : 1;
  }

  std::unique_ptr<HostSolution> solve_batch(const HostResident& resident, const Job& job,
                                            Telemetry& telemetry) {
    const Layout& layout = *resident.layout;
    const Product graph(layout, job);
    const JobSize size = size_of(layout, job, graph);
    SearchSpec spec = spec_of(size, !job.limits.empty());
    if (spec.slot_count > no_node) {
      throw InputError(fmt::format("{} nodes in {} pattern states are more than 2^32 values",
                                   layout.node_count, size.state_count));
    }
    const u64 traversals = (u64{job.query_count} + spec.lanes - 1) / spec.lanes;

    // Threads cost more to wake than a tiny job takes, and their barriers more than the rounds of a
    // small graph. But a forced topology runs as it would at scale.
    const u64 items = (graph.arc_count + layout.node_count) * size.state_count;
    const bool forced = std::has_single_bit(job.plan.rule.allowed);
    const bool tiny = items * job.query_count < (1U << 16) && !forced;
    const bool small = items < (1U << 15) && !forced;
    auto apart = static_cast<unsigned>(std::min<u64>(tiny ? 1 : most_searches(size), traversals));
    if (job.plan.shape != Shape::block && 2 * apart <= info_.processors && !tiny && !small) {
      apart = 1;
      spec.threads = info_.processors;
    }
    if (searches_spec_ != spec || searches_.size() != apart || !forest_.empty()) release_scratch();
    searches_spec_ = spec;
    searches_.resize(apart);

    auto solution = std::make_unique<HostSolution>(layout, job, apart);
    std::vector<Padded> counts(apart);
    u64 solved = 0;
    Team{apart}.share(
        traversals, Team{apart}.grain(traversals / 16, 64), [&](u64 begin, u64 end, unsigned own) {
          if (!searches_[own]) searches_[own] = make_search(spec, false);
          for (u64 number = begin; number < end; ++number) {
            const auto first = static_cast<u32>(number * spec.lanes);
            const Traversal traversal{layout, resident.max_degree,
                                      job,    graph,
                                      first,  std::min(spec.lanes, job.query_count - first)};
            searches_[own]->solve(traversal, solution->yield(first, traversal.lane_count, own),
                                  counts[own].telemetry, number == 0);
            // Only the caller's thread reports, and takes the others to keep its pace.
            if (own != 0 || !job.note_progress) continue;
            solved += u64{traversal.lane_count} * apart;
            job.note_progress(static_cast<u32>(std::min<u64>(solved, job.query_count)));
          }
        });
    for (Padded& part : counts) add_rounds(telemetry, part.telemetry);
    telemetry.peak_bytes =
        std::max(telemetry.peak_bytes, graph_bytes(size) + scratch_bytes() + solution->bytes());
    return solution;
  }

  u64 scratch_bytes() const {
    u64 bytes = forest_.size_bytes();
    for (const auto& search : searches_) bytes += search ? search->bytes() : 0;
    return bytes;
  }

  struct alignas(64) Padded {
    Telemetry telemetry;
  };

  DeviceInfo info_;
  /// Kept from batch to batch, with their values cleared.
  std::vector<std::unique_ptr<Search>> searches_;
  SearchSpec searches_spec_;
  /// The working memory of `weak_components`.
  Array<NodeId> forest_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Backend> make_cpu_backend(unsigned threads) {
  return std::make_unique<cpu::CpuBackend>(threads);
}

}  // namespace kleene
