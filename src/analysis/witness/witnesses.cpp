// Rows are held until there are enough to trace several queries at once. Hops need nothing more
// from the device. Distances need to know which arcs are tight. For a few rows the host finds that
// out, if it can by reading a small part of the graph. The other queries are solved once more, no
// farther than their farthest row.
//
// Where many queries share a few targets, the first are traced like that to learn what one costs.
// If one pass from each target would cost less than the rest, that finds all their witnesses.
#include "analysis/witness/witnesses.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <utility>

#include "analysis/acyclic/pass.hpp"
#include "analysis/closure/pass.hpp"
#include "analysis/witness/search.hpp"
#include "analysis/witness/target_tree.hpp"
#include "core/cancel.hpp"
#include "core/parallel.hpp"
#include "core/vectors.hpp"
#include "engine/pass_choice.hpp"
#include "portable/programs.hpp"

namespace kleene {
namespace {

/// What is held at once, beyond the rows and values of one query.
constexpr std::size_t most_rows = 1U << 16;
constexpr std::size_t most_values = 1U << 23;
constexpr u64 most_path_bytes = u64{32} << 20;
/// Queries that are traced before trees are considered.
constexpr std::size_t sampled_queries = 8;
/// In arcs read: solving a value again and reading it back, and the upkeep of a vertex in a tree.
constexpr u64 value_cost = 8;
constexpr u64 tree_vertex_cost = 8;
/// Without the engine, a query may read this many arcs and this share of the graph, and a row must
/// have the last of these to itself.
constexpr u64 unaided_arcs = 1024;
constexpr u64 unaided_share = 4;
constexpr u64 least_arcs_for_a_row = 128;
constexpr int unaided_patience = 4;

class RowsFunction : public RowsSink {
 public:
  explicit RowsFunction(std::function<void(const Rows&)> take) : take_(std::move(take)) {}
  void rows(const Rows& rows) override { take_(rows); }

 private:
  std::function<void(const Rows&)> take_;
};

/// A query that has rows.
struct Entry {
  std::size_t query = 0;
  std::size_t first_row = 0;
  std::size_t row_count = 0;
  StateValues values{};
  /// Of its first rows.
  std::vector<Witness> paths{};

  bool traced() const { return paths.size() == row_count; }
};

u64 bytes_of(const Witness& path) { return 2 * sizeof(Witness) + 16 * path.edges.size(); }

class Tracer {
 public:
  Tracer(Invocation& call, const Queries& queries, Sink& sink)
      : call_(call),
        queries_(queries),
        sink_(sink),
        threads_(thread_count(call.engine().options.threads)) {
    if (!TargetTree::suits(queries)) return;
    shared_targets_ = *queries.request().restrictions.to;
    sort_unique(shared_targets_);
  }

  void take(const Rows& rows) {
    if (rows.nodes.empty()) return;
    if (entries_.empty() || entries_.back().query != rows.query) {
      if (nodes_.size() >= most_rows) flush();
      entries_.push_back({rows.query, nodes_.size()});
    }
    entries_.back().row_count += rows.nodes.size();
    append(nodes_, rows.nodes);
    append(integers_, rows.integers);
    append(reals_, rows.reals);
  }

  /// Passes on the rows that are held.
  void flush() {
    if (entries_.empty()) return;
    if (!edges_) edges_.emplace(*queries_.graph().data(), threads_);
    std::span<Entry> left = entries_;
    if (!shared_targets_.empty() && trees_.empty() && left.size() > 2 * sampled_queries) {
      const std::size_t sampled = left[sampled_queries].query;
      trace(left.first(sampled_queries));
      left = left.subspan(sampled_queries);
      if (trees_repay(sampled)) grow_trees();
    }
    trace(left);
    entries_.clear();
    nodes_.clear();
    integers_.clear();
    reals_.clear();
  }

 private:
  /// Judges by the work that the first so many queries took.
  bool trees_repay(std::size_t traced) const {
    const Traversal& traversal = queries_.traversals().front();
    const Graph& graph = queries_.graph();
    const u64 vertices = u64{graph.node_count()} * traversal.state_count();
    const u64 count = shared_targets_.size();
    if (count > host_scratch_bytes() / 4 / (vertices * TargetTree::bytes_per_vertex)) return false;

    u64 spent = values_solved_ * value_cost;
    for (const auto& finder : idle_searches_) spent += finder->arcs_read();
    const u64 ways = traversal.direction == Direction::undirected ? 2 : 1;
    const u64 passes = queries_.analysis() == Analysis::distances ? 4 : 1;
    const u64 each =
        vertices * tree_vertex_cost + graph.edge_count() * ways * traversal.state_count();
    // Searches keep every thread busy, but a tree is grown by one.
    const u64 trees = each * passes * std::max<u64>(count, threads_);
    return spent / traced > trees / (queries_.size() - traced);
  }

  void grow_trees() {
    idle_searches_.clear();
    const OpenArcs& arcs = shared_arcs_.emplace(queries_, *edges_);
    shared_arcs_->use(0);
    trees_.resize(shared_targets_.size());
    parallel_for(trees_.size(), 1, threads_, [&](u64 at, u64) {
      trees_[at] =
          std::make_unique<TargetTree>(queries_, arcs, shared_targets_[at], call_.control());
    });
    call_.decisions().notes.emplace_back("witnesses come from one search back from each target");
  }

  void trace(std::span<Entry> entries) {
    if (!trees_.empty()) return read_trees(entries);
    if (queries_.analysis() != Analysis::distances) return search_paths(entries);
    if (queries_.ordered()) search_unaided(entries);
    solve_and_search(entries);
  }

  /// Threads trace ahead while the paths fit. `trace(finder, entry, room)` makes paths of up to
  /// about `room` bytes, and returns what they take.
  template <class Trace>
  void trace_ahead(std::span<Entry> entries, Trace trace) {
    std::atomic<u64> held{0};
    const u64 grain = entries.size() / (u64{64} * threads_) + 1;
    parallel_for(entries.size(), grain, threads_, [&](u64 begin, u64 end) {
      const u64 room =
          (most_path_bytes - std::min<u64>(held, most_path_bytes) + threads_ - 1) / threads_;
      auto finder = borrow_search();
      u64 bytes = 0;
      for (u64 at = begin; at < end && bytes < room; ++at) {
        throw_if_cancelled(call_.control());
        if (!entries[at].traced()) bytes += trace(*finder, entries[at], room - bytes);
      }
      held += bytes;
      give_back(std::move(finder));
    });
  }

  /// It is left off once it fails more often than not, as on a road map.
  void search_unaided(std::span<Entry> entries) {
    const Graph& graph = queries_.graph();
    const u64 allowance = unaided_arcs + (graph.node_count() + graph.edge_count()) / unaided_share;
    trace_ahead(entries, [&](WitnessSearch& finder, Entry& entry, u64) {
      u64 bytes = 0;
      if (unaided_lead_ < 0 || allowance / entry.row_count < least_arcs_for_a_row) return bytes;
      entry.paths =
          finder.paths_unaided(rows_of(entry, entry.row_count), allowance / entry.row_count);
      if (!entry.traced()) {
        --unaided_lead_;
      } else if (unaided_lead_ < unaided_patience) {
        ++unaided_lead_;
      }
      for (const Witness& path : entry.paths) bytes += bytes_of(path);
      return bytes;
    });
  }

  void read_trees(std::span<Entry> entries) {
    for (Entry& entry : entries) {
      throw_if_cancelled(call_.control());
      while (entry.row_count > 0) {
        const auto target = std::ranges::lower_bound(shared_targets_, nodes_[entry.first_row]);
        const TargetTree& tree = *trees_[target - shared_targets_.begin()];
        entry.paths.push_back(tree.path_from(queries_.seeds(entry.query)));
        pass_on(entry);
      }
    }
  }

  Request states_request(std::span<Entry* const> entries) const {
    const auto searching_only = [](const Restrictions& all) {
      return Restrictions{
          .labels = all.labels, .avoid = all.avoid, .cut = all.cut, .pattern = all.pattern};
    };
    const Request& request = queries_.request();
    Request states{.analysis = Analysis::distances,
                   .restrictions = searching_only(request.restrictions),
                   .direction = request.direction,
                   .overrides = request.overrides};
    for (const Entry* const untraced : entries) {
      const Entry& entry = *untraced;
      const auto seeds = queries_.seeds(entry.query);
      const Query* own = queries_.explicit_query(entry.query);
      Query& query = states.queries.emplace_back(
          Query{queries_.name(entry.query), {seeds.begin(), seeds.end()}});
      if (own != nullptr) query.restrictions = searching_only(own->restrictions);
      const auto farthest = [&](const auto& column) {
        return Number(std::ranges::max(slice(column, entry.first_row, entry.row_count)));
      };
      // With a negative weight, a best path may pass through values above its last.
      if (queries_.ordered())
        query.restrictions.limit = reals_.empty() ? farthest(integers_) : farthest(reals_);
    }
    return states;
  }

  void solve_and_search(std::span<Entry> entries) {
    std::vector<Entry*> untraced;
    for (Entry& entry : entries) {
      if (!entry.traced()) untraced.push_back(&entry);
    }
    Entry* first = entries.data();
    std::size_t held = 0;
    RowsFunction gather([&](const Rows& rows) {
      Entry* const entry = untraced[rows.query];
      StateValues& values = entry->values;
      if (values.vertices.empty() && held >= most_values) {
        search_paths({std::exchange(first, entry), entry});
        held = 0;
      }
      held += rows.nodes.size();
      values_solved_ += rows.nodes.size();
      append(values.vertices, rows.nodes);
      append(values.keys, rows.integers);
      for (const double real : rows.reals) values.keys.push_back(key_of_real(real));
    });
    if (!untraced.empty()) {
      const Request states = states_request(untraced);
      sweep_or_search(call_, Queries(queries_.graph(), states), Harvest::state_rows, gather);
    }
    search_paths({first, entries.data() + entries.size()});
  }

  /// What is not traced ahead streams through this thread.
  void search_paths(std::span<Entry> entries) {
    if (entries.size() > 1) {
      trace_ahead(entries, [&](WitnessSearch& finder, Entry& entry, u64 room) {
        begin(finder, entry);
        return trace_more(finder, entry, room);
      });
    }
    auto finder = borrow_search();
    for (Entry& entry : entries) {
      pass_on(entry);
      if (!entry.traced()) begin(*finder, entry);
      for (; !entry.traced(); pass_on(entry)) trace_more(*finder, entry, most_path_bytes / 64);
      entry = {};
    }
    give_back(std::move(finder));
  }

  void begin(WitnessSearch& finder, const Entry& entry) const {
    finder.begin(entry.query, slice(nodes_, entry.first_row, entry.row_count), entry.values);
  }

  u64 trace_more(WitnessSearch& finder, Entry& entry, u64 room) const {
    u64 bytes = 0;
    while (!entry.traced() && bytes < room) {
      throw_if_cancelled(call_.control());
      entry.paths.push_back(finder.path_to(nodes_[entry.first_row + entry.paths.size()]));
      bytes += bytes_of(entry.paths.back());
    }
    return bytes;
  }

  /// Its first so many.
  Rows rows_of(const Entry& entry, std::size_t count) const {
    const std::size_t first = entry.first_row;
    return {entry.query, slice(nodes_, first, count), slice(integers_, first, count),
            slice(reals_, first, count), entry.paths};
  }

  /// Leaves the entry with the rows that have no path yet.
  void pass_on(Entry& entry) {
    const std::size_t count = entry.paths.size();
    if (count == 0) return;
    sink_.rows(rows_of(entry, count));
    entry.first_row += count;
    entry.row_count -= count;
    entry.paths.clear();
  }

  std::unique_ptr<WitnessSearch> borrow_search() {
    const std::lock_guard lock(mutex_);
    if (idle_searches_.empty()) return std::make_unique<WitnessSearch>(queries_, *edges_);
    auto finder = std::move(idle_searches_.back());
    idle_searches_.pop_back();
    return finder;
  }

  void give_back(std::unique_ptr<WitnessSearch> finder) {
    const std::lock_guard lock(mutex_);
    idle_searches_.push_back(std::move(finder));
  }

  Invocation& call_;
  const Queries& queries_;
  Sink& sink_;
  unsigned threads_;

  std::vector<Entry> entries_;
  std::vector<NodeId> nodes_;
  std::vector<i64> integers_;
  std::vector<double> reals_;

  std::optional<Incidence> edges_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<WitnessSearch>> idle_searches_;
  u64 values_solved_ = 0;
  /// Recent successes of `search_unaided`, less its failures.
  std::atomic<int> unaided_lead_{unaided_patience / 2};

  /// In order. Empty if trees would not give the witnesses.
  std::vector<NodeId> shared_targets_;
  std::optional<OpenArcs> shared_arcs_;
  /// None, or one for each shared target.
  std::vector<std::unique_ptr<TargetTree>> trees_;
};

}  // namespace

void answer_with_witnesses(Invocation& call, const Queries& queries, Sink& sink) {
  Tracer tracer(call, queries, sink);
  RowsFunction rows([&](const Rows& found) { tracer.take(found); });
  collapse_or_search(call, queries, rows);
  tracer.flush();
}

}  // namespace kleene
