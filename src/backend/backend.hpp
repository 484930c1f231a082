// What the engine asks of a device: keep a layout resident, and solve one planned batch over it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/layout.hpp"
#include "kleene/control.hpp"
#include "kleene/device.hpp"
#include "kleene/result.hpp"
#include "kleene/telemetry.hpp"
#include "plan/launch_plan.hpp"
#include "portable/filter.hpp"
#include "portable/tally.hpp"

namespace kleene {

namespace rules {
struct Kernel;
}

/// What is kept of a batch beside its tallies.
enum class Harvest {
  tallies,
  per_node,
  rows,
  /// Rows for every automaton state, as `state * node_count + node`, for witnesses. No targets.
  state_rows,
};

/// A node that some query of the batch reports.
struct Target {
  /// In the layout's order.
  NodeId node;
  /// The filter row of the lanes that do not report it.
  u32 row;
};

/// A batch that runs a user's rules in place of a built-in program. Its values are `wide` or
/// `real`. A key is reported as the value that it stands for, and a cell as that many `integers` in
/// a row.
struct RuleJob {
  const rules::Kernel* kernel = nullptr;
  /// For each seed, a stored word for each state.
  std::span<const i64> seed_words{};
  /// For each query, those that the kernel reads.
  std::span<const i64> query_words{};
  /// The back end sets that of each query whose search meets a fault.
  std::span<u8> faults{};
};

/// What the memory of a `RuleJob` depends on.
struct RuleSize {
  /// The words of each slot beside its key.
  u32 cell_words = 0;
  u64 table_bytes = 0;

  bool operator==(const RuleSize&) const = default;
};

/// Absent for a built-in program.
std::optional<RuleSize> size_of_rules(const rules::Kernel* kernel);

/// The words that one row takes, where rows have values.
constexpr u32 row_words(const std::optional<RuleSize>& rules) {
  return rules && rules->cell_words != 0 ? rules->cell_words : 1;
}

/// One batch. Nodes are numbered in the layout's order; answers come back in the user's.
struct Job {
  Analysis analysis = Analysis::reach;
  Harvest harvest = Harvest::tallies;
  LaunchPlan plan{};
  u32 query_count = 0;
  /// Query `q` starts at `seeds[seed_offsets[q]]` up to `seeds[seed_offsets[q + 1]]`, all distinct.
  std::span<const u32> seed_offsets{};
  std::span<const NodeId> seeds{};
  /// Empty, or each query's inclusive bound as a key. Never negative in an ordered plan; it may lie
  /// past the range of the plan's values.
  std::span<const i64> limits{};
  /// Distinct, and sorted by the user's order. If absent, every node is reported.
  std::optional<std::span<const Target>> targets{};
  /// Whether the search must consult the filter. Its rows are there for `targets` in any case.
  bool restricted = false;
  std::span<const u32> filter_words{};
  FilterIndex filter_index{};
  const Control* control = nullptr;
  RuleJob rules{};
  /// A back end whose batches are long may call it with about how many queries it has solved.
  std::function<void(u32)> note_progress{};
};

/// Weak components, over a layout in the user's order that has at least one arc.
struct ComponentsJob {
  /// Each arc has a reverse, so most arcs need not be read.
  bool symmetric = false;
  /// Empty, or takes the first node of each node's component.
  std::span<NodeId> first_nodes{};
};

/// The sizes that a batch's memory depends on, known before its layout is built.
struct JobSize {
  LayoutKey layout{};
  NodeId node_count = 0;
  EdgeIndex arc_count = 0;
  /// 0 where weights are not used.
  u32 weight_bytes = 0;
  /// The pull side shares the arrays of the push side.
  bool symmetric = false;
  u32 state_count = 1;
  /// The values that a query can report: its targets, or else all nodes (times states if asked
  /// for).
  u64 column_count = 0;
  bool has_targets = false;
  Analysis analysis = Analysis::reach;
  Harvest harvest = Harvest::tallies;
  LaunchPlan plan{};
  std::optional<RuleSize> rules{};
};

/// Upper bounds, in bytes of the device's memory. Seeds, limits, targets and filter come on top.
struct Footprint {
  u64 graph = 0;
  /// Once for a batch, at the plan's width.
  u64 scratch = 0;
  u64 frontier_per_query = 0;
  u64 output_per_query = 0;
};

/// A `DenseMatrix` in the memory of a GPU.
struct DeviceMatrix {
  int ordinal = 0;
  void* cells = nullptr;
  WeightKind values = WeightKind::none;
  u64 column_count = 0;
  /// The node of each column, in the user's order. Empty where the columns are all nodes.
  std::span<const NodeId> targets{};
  /// The lines that a back end has filled.
  std::vector<bool> written{};
};

/// A layout as one back end keeps it. Destroying it frees what no other resident layout shares.
class Resident {
 public:
  virtual ~Resident() = default;
};

inline u64 rows_of(std::span<const Tally> tallies) {
  u64 rows = 0;
  for (const Tally& tally : tallies) rows += tally.reached;
  return rows;
}

/// A converged batch, still on the device. It must be gone before its back end solves another.
class Solution {
 public:
  virtual ~Solution() = default;
  /// One for each query, over the values it reports. For reach only `reached` has a meaning. In a
  /// plan that is not ordered, `magnitude` of integers covers unreported values too.
  virtual std::span<const Tally> tallies() const = 0;
  /// `Harvest::per_node`: adds this batch's queries to each node's count.
  virtual void add_per_node(std::span<u64> counts, Telemetry& telemetry) = 0;
  /// `Harvest::rows` and `state_rows`: by query, numbered within the batch, then by node.
  virtual void drain(const std::function<void(const Rows&)>& take, Telemetry& telemetry) = 0;
  /// `Harvest::rows`: fills the line of each query, and returns true, if the matrix is on this
  /// device.
  virtual bool write_dense(const DeviceMatrix& /*matrix*/, std::span<const std::size_t> /*lines*/,
                           Telemetry& /*telemetry*/) {
    return false;
  }
};

struct SetJob;
struct SetSolution;

/// Used by one thread at a time.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual const DeviceInfo& info() const = 0;
  /// Bytes that this back end could hold now, what it already holds included.
  virtual u64 available_bytes() = 0;
  virtual Footprint footprint(const JobSize& size) const = 0;
  virtual std::unique_ptr<Resident> upload(std::shared_ptr<const Layout> layout,
                                           Telemetry& telemetry) = 0;
  /// Throws `ConvergenceError` if the round budget runs out, and `Interrupted` if cancelled.
  virtual std::unique_ptr<Solution> solve(Resident& graph, const Job& job,
                                          Telemetry& telemetry) = 0;
  /// Returns their number. Its working memory is at most two `NodeId`s for each node.
  virtual NodeId weak_components(Resident& graph, const ComponentsJob& job,
                                 Telemetry& telemetry) = 0;
  /// Throws `MemoryError` once the sets outgrow the job's budget, and `Interrupted` if cancelled.
  virtual SetSolution solve_sets(const SetJob& job, Telemetry& telemetry) = 0;
  /// Frees the working memory that is kept from one batch to the next.
  virtual void release_scratch() = 0;
};

/// With 0 threads, as many as OpenMP offers.
std::unique_ptr<Backend> make_cpu_backend(unsigned threads);
/// Throws a `DeviceError` that says what is missing.
std::unique_ptr<Backend> make_cuda_backend(int ordinal);

}  // namespace kleene
