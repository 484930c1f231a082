// One traversal from its seeds to its fixed point: the rounds, and the topology of each. What the
// values are is left to four kinds of search: of bits or of numbers, for one query or for lanes.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "backend/cpu/frontier.hpp"
#include "backend/cpu/harvest.hpp"
#include "backend/cpu/operators.hpp"

namespace kleene::cpu {

/// All that a search's working memory depends on. It serves any batch of the same spec.
struct SearchSpec {
  ValueKind values = ValueKind::bit;
  /// The most queries of one traversal; 1 is not the lanes shape.
  u32 lanes = 1;
  u32 weight_bytes = 0;
  /// Bit searches: hops or limits count the rounds, so no thread may run ahead of the others.
  bool in_step = false;
  /// Bit searches: the round of each bit is kept, since counting each round's bits will not do.
  bool levels = false;
  /// Bit lanes: if not 0, levels are kept for at most this many targets, and for no other slot.
  u64 target_room = 0;
  u64 slot_count = 0;
  u64 queue_capacity = 0;
  unsigned threads = 1;
  std::optional<RuleSize> rules{};

  bool operator==(const SearchSpec&) const = default;
};

/// Consecutive queries of a job.
struct Traversal {
  const Layout& layout;
  /// Of the push side.
  u64 max_degree;
  const Job& job;
  const Product& graph;
  u32 first_query;
  u32 lane_count;

  /// The inclusive bound of a lane, or the largest key.
  i64 limit(u32 lane) const {
    return job.limits.empty() ? std::numeric_limits<i64>::max() : job.limits[first_query + lane];
  }

  bool reports(const Target& target, u32 lane) const {
    return target.row == 0 || !graph.filter.bars(target.row, first_query + lane);
  }

  /// The word of a filter row that holds the first lane; null if there are no rows.
  const u32* barred_words(u32 row) const {
    if (graph.filter.words == nullptr) return nullptr;
    return graph.filter.row(row) + first_query % mask_lanes / 32;
  }

  /// The lanes of a filter row, of a traversal that has at most 64.
  u64 barred(u32 row) const {
    const u32* words = barred_words(row);
    return (words[0] | (lane_count > 32 ? u64{words[1]} << 32 : 0)) >> (first_query % 32);
  }
};

/// The filter as a traversal of one query sees it.
class OneLane {
 public:
  explicit OneLane(const Traversal& run)
      : words_(run.barred_words(0)), bit_(bit_of(run.first_query % 32)) {}

  bool passes(u32 row) const { return (words_[u64{row} * mask_words] & bit_) == 0; }

 private:
  const u32* words_;
  u64 bit_;
};

/// One thread's state in a fused wave.
struct alignas(64) Wave {
  /// Slots that this thread goes on from before the barrier, instead of handing them on.
  std::array<Slot, chunk_slots> ahead;
  u32 count = 0;
  /// 0 outside a wave and in its last round.
  u32 room = 0;
  u32 rounds = 0;
  /// All that it has kept back.
  u64 kept = 0;
};

inline constexpr u32 crawl_arcs = 16;

class Search {
 public:
  Search(const SearchSpec& spec, bool measuring);
  virtual ~Search() = default;

  /// Leaves the memory ready for the next traversal, unless it throws.
  void solve(const Traversal& traversal, Yield yield, Telemetry& telemetry, bool trace);

  u64 bytes() const { return arena_.bytes(); }

  /// Reads up to `Readings::slots` slots for lanes `64 * group` onwards.
  virtual void read(std::span<const Slot> slots, u32 group, Readings& readings) const = 0;
  /// Rules with cells: a stored word for each state of a reached slot.
  virtual void read_cell(Slot /*slot*/, i64* /*words*/) const {}

 protected:
  /// Sets up the traversal and calls `for_each_seed`.
  virtual void start() = 0;
  /// Replaces the frontier by what the last round changed. False if limits or targets end the
  /// search; the frontier must then hold every changed slot that no earlier one did.
  virtual bool advance() = 0;
  /// Comes before the `push` or `pull` calls of each round.
  virtual void prepare(Topology /*topology*/) {}
  virtual void push(std::span<const Slot> tails, RowPart part, unsigned worker) = 0;
  virtual void pull(std::span<const Slot> heads, const u64* active, unsigned worker) = 0;
  /// May stand in for the `push` of a frontier with at most `crawl_arcs`, and run on while it stays
  /// that thin. Returns the rounds that it ran.
  virtual u32 crawl() { return 0; }
  /// Arcs into slots that can still change.
  virtual u64 open_arcs() const { return all_arcs(); }
  /// Takes the answer from the rounds' own counts, if they suffice.
  virtual bool harvest_counts(const Yield& /*yield*/) { return false; }
  virtual void forget(std::span<const Slot> slots) = 0;
  virtual void forget_all() = 0;

  template <class Visit>
  void for_each_seed(const Visit& visit) const {
    const Job& job = run_->job;
    for (u32 lane = 0; lane < run_->lane_count; ++lane) {
      const u32 query = run_->first_query + lane;
      for (u32 at = job.seed_offsets[query]; at < job.seed_offsets[query + 1]; ++at) {
        for_each_bit(run_->graph.filter.index.start_states,
                     [&](u32 state) { visit(run_->graph.slot_of(job.seeds[at], state), lane); });
      }
    }
  }

  /// In a fused wave, keeps back for this thread the slots that are `due`. Returns the count left.
  template <class Due>
  u32 keep_ahead(Slot* slots, u32 count, unsigned worker, const Due& due) {
    Wave& wave = waves_[worker];
    if (wave.room == 0) return count;
    u32 left = 0;
    for (u32 at = 0; at < count; ++at) {
      const Slot slot = slots[at];
      if (wave.count < wave.room && due(slot)) {
        wave.ahead[wave.count++] = slot;
      } else {
        slots[left++] = slot;
      }
    }
    return left;
  }

  /// A thin frontier waits for little but its rows, so they are fetched as soon as it is known.
  template <class Also>
  void expect(std::span<const Slot> slots, const Also& also) const {
    constexpr float thin_edges = 1 << 15;
    if (sample_.edges > thin_edges) return;
    const Side out = run_->graph.out;
    const u32 stride = run_->graph.stride;
    for (const Slot slot : slots) {
      out.prefetch_offsets(slot < stride ? slot : slot % stride);
      also(slot);
    }
  }

  u64 all_arcs() const {
    return run_->graph.arc_count * std::popcount(run_->graph.filter.index.entered_states);
  }
  /// True once in a while: so seldom that a pass over the targets costs less than the search.
  bool may_check_targets();
  /// The slots that have a value, in any order; absent if there were too many to list.
  std::optional<std::span<const Slot>> reached();

  SearchSpec spec_;
  Team team_;
  Arena arena_;
  Frontier frontier_;
  const Traversal* run_ = nullptr;
  /// Several threads are at work in this round.
  bool shared_ = false;
  /// The slots that a pull can skip, if the search knows any.
  const u64* closed_ = nullptr;
  /// The last frontier, and the sum of the edges of all so far.
  FrontierSample sample_{};
  u64 edges_so_far_ = 0;
  /// Rounds of a part of the search that is sure to end, which the budget does not count.
  u64 free_rounds_ = 0;
  /// Every slot that has had a value, so that a small search is read and cleared at its own cost.
  SlotQueue trail_;

 private:
  void measure();
  void note_trail();
  /// Returns the rounds that it ran.
  u32 run_round(Topology topology);
  void push_frontier(Team team);
  u32 push_wave();
  void pull_all(const u64* active);
  bool cancelled() const;

  /// All clear, but while repeats are being weeded out of the trail.
  std::span<u64> in_trail_;
  std::span<Wave> waves_;
  u64 max_degree_ = 0;
  u64 edges_at_last_check_ = 0;
};

/// With `measuring`, a search that has no memory and can only say how much it would need.
std::unique_ptr<Search> make_bit_search(const SearchSpec& spec, bool measuring);
std::unique_ptr<Search> make_bit_lanes(const SearchSpec& spec, bool measuring);
std::unique_ptr<Search> make_value_search(const SearchSpec& spec, bool measuring);
std::unique_ptr<Search> make_value_lanes(const SearchSpec& spec, bool measuring);
std::unique_ptr<Search> make_rule_search(const SearchSpec& spec, bool measuring);

/// Value lanes fill two cache lines, which the memory system fetches as a pair.
inline constexpr u32 value_row_bytes = 128;

}  // namespace kleene::cpu
