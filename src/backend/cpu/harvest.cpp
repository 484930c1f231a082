// A first pass over the reported values counts them. If rows or float sums are wanted, a second
// then knows where each row goes and the scale of each sum.
#include "backend/cpu/harvest.hpp"

#include <algorithm>
#include <utility>

#include "backend/cpu/search.hpp"
#include "core/vector_isa.hpp"
#include "language/rules/kernel.hpp"

namespace kleene::cpu {
namespace {

/// The slots to read: the targets, the few that were reached, or all. In the user's order for rows.
class Columns {
 public:
  /// With `every_value`, those of all states whatever the targets.
  Columns(const Traversal& run, std::optional<std::span<const Slot>> reached, bool every_value)
      : run_(run), for_rows_(!every_value && run.job.harvest >= Harvest::rows) {
    const bool every_state = every_value || run.job.harvest == Harvest::state_rows;
    const u64 states = every_state ? run.graph.filter.index.state_count : 1;
    if (run.job.targets && !every_value) {
      targets_ = *run.job.targets;
      size_ = targets_.size();
    } else if (reached) {
      listed_.reserve(reached->size());
      for (const Slot slot : *reached) {
        if (slot < states * run.graph.stride)
          listed_.push_back(for_rows_ ? user_number(slot) : slot);
      }
      if (for_rows_) std::ranges::sort(listed_);
      size_ = listed_.size();
    } else {
      size_ = for_rows_ ? states * run.layout.node_count : states * run.graph.stride;
    }
  }

  u64 size() const { return size_; }
  const Target* target(u64 column) const { return targets_.empty() ? nullptr : &targets_[column]; }

  Slot slot(u64 column) const {
    if (!targets_.empty()) return targets_[column].node;
    if (!for_rows_) return entry(column);
    const u32 node_count = run_.layout.node_count;
    const u32 state = entry(column) < node_count ? 0 : entry(column) / node_count;
    const NodeId node = entry(column) - state * node_count;
    return run_.graph.slot_of(run_.layout.from_user.empty() ? node : run_.layout.from_user[node],
                              state);
  }

  /// For rows only.
  NodeId user_node(u64 column) const {
    return targets_.empty() ? entry(column) : user_number(targets_[column].node);
  }

 private:
  u32 entry(u64 column) const {
    return listed_.empty() ? static_cast<u32>(column) : listed_[column];
  }

  NodeId user_number(Slot slot) const {
    const NodeId node = run_.graph.node_of(slot);
    return run_.graph.state_of(slot) * run_.layout.node_count +
           (run_.layout.to_user.empty() ? node : run_.layout.to_user[node]);
  }

  const Traversal& run_;
  bool for_rows_;
  std::span<const Target> targets_;
  /// Slots, or for rows the user's numbers.
  std::vector<u32> listed_;
  u64 size_ = 0;
};

/// Some values of one lane, from the columns that start at `first`.
struct Run {
  u64 part;
  u32 lane;
  u64 first;
  const Slot* slots;
  const Readings::Lane& values;
};

class Reader {
 public:
  Reader(const Search& search, const Traversal& run, const Columns& columns, Team team,
         bool filtered)
      : search_(search),
        run_(run),
        columns_(columns),
        filtered_(filtered),
        inverted_(run.job.rules.kernel != nullptr ? run.job.rules.kernel->inverted : 0),
        team_(team.for_work(columns.size() * run.lane_count)),
        part_count_(team_.size == 1 ? 1 : u64{4} * team_.size) {}

  /// Parts are consecutive ranges of the columns, each read by one thread.
  u64 part_count() const { return part_count_; }

  template <class Take>
  void for_each_run(const Take& take) const {
    team_.share(columns_.size(), part_size(), [&](u64 begin, u64 end, unsigned) {
      vectorised([&] { read_part(begin, end, take); });
    });
  }

 private:
  u64 part_size() const { return columns_.size() / part_count_ + 1; }

  template <class Take>
  void read_part(u64 begin, u64 end, const Take& take) const {
    Readings readings;
    std::array<Slot, Readings::slots> slots;
    for (u64 first = begin; first < end; first += slots.size()) {
      const u64 count = std::min<u64>(slots.size(), end - first);
      for (u64 at = 0; at < count; ++at) slots[at] = columns_.slot(first + at);
      for (u32 lane = 0; lane < run_.lane_count; ++lane) {
        if (lane % 64 == 0) search_.read({slots.data(), count}, lane / 64, readings);
        Readings::Lane& values = readings.lanes[lane % 64];
        if (filtered_) drop_unreported(values, first, lane);
        for (u32 at = 0; inverted_ != 0 && at < values.count; ++at) values.keys[at] ^= inverted_;
        if (values.count != 0) take(Run{begin / part_size(), lane, first, slots.data(), values});
      }
    }
  }

  void drop_unreported(Readings::Lane& values, u64 first, u32 lane) const {
    u32 kept = 0;
    for (u32 at = 0; at < values.count; ++at) {
      const Target* target = columns_.target(first + values.places[at]);
      if (values.keys[at] > run_.limit(lane) || (target != nullptr && !run_.reports(*target, lane)))
        continue;
      values.places[kept] = values.places[at];
      values.keys[kept++] = values.keys[at];
    }
    values.count = kept;
  }

  const Search& search_;
  const Traversal& run_;
  const Columns& columns_;
  bool filtered_;
  /// The bits that turn a key of rules into that of its value.
  i64 inverted_;
  Team team_;
  u64 part_count_;
};

/// What one part holds of one lane.
struct alignas(64) Share {
  Tally tally;
  u64 next_row = 0;
};

std::vector<Share> count_values(const Reader& reader, const Traversal& run, NodeCounts* per_node) {
  const bool real = run.job.plan.values == ValueKind::real;
  std::vector<Share> shares(reader.part_count() * run.lane_count);
  reader.for_each_run([&](const Run& some) {
    const std::span keys(some.values.keys.data(), some.values.count);
    Tally tally;
    if (real) {
      for (const i64 key : keys) tally.note_real(key);
    } else {
      for (const i64 key : keys) tally.add_integer(key);
    }
    shares[some.part * run.lane_count + some.lane].tally.merge(tally);
    if (per_node == nullptr) return;
    for (u32 at = 0; at < keys.size(); ++at) per_node->add(some.slots[some.values.places[at]], 1);
  });
  return shares;
}

void sum_reals_and_write_rows(const Search& search, const Reader& reader, const Traversal& run,
                              const Columns& columns, std::vector<Share>& shares,
                              const Yield& yield) {
  const bool real = run.job.plan.values == ValueKind::real;
  const std::optional<RuleSize> rules = size_of_rules(run.job.rules.kernel);
  const u64 cell_words = rules ? rules->cell_words : 0;
  for (u64 lane = 0; lane < yield.rows.size(); ++lane) {
    const u64 count = yield.tallies[lane].reached;
    const u64 words = run.job.analysis != Analysis::reach ? count * row_words(rules) : 0;
    auto memory = yield.memory;
    yield.rows[lane] = {{memory.allocate_object<NodeId>(count), count},
                        {memory.allocate_object<i64>(words), words}};
  }
  reader.for_each_run([&](const Run& some) {
    const std::span keys(some.values.keys.data(), some.values.count);
    Share& share = shares[some.part * run.lane_count + some.lane];
    if (real) {
      const double scale = real_scale(bits_as<double>(yield.tallies[some.lane].magnitude));
      Tally sum;
      for (const i64 key : keys) sum.add_real(key, 1 / scale);
      share.tally.merge(sum);
    }
    if (yield.rows.empty()) return;
    QueryRows& rows = yield.rows[some.lane];
    if (cell_words != 0) {
      for (u32 at = 0; at < keys.size(); ++at) {
        search.read_cell(some.slots[some.values.places[at]],
                         &rows.keys[(share.next_row + at) * cell_words]);
      }
    } else if (!rows.keys.empty()) {
      std::ranges::copy(keys, &rows.keys[share.next_row]);
    }
    NodeId* nodes = &rows.nodes[share.next_row];
    for (u32 at = 0; at < keys.size(); ++at)
      nodes[at] = columns.user_node(some.first + some.values.places[at]);
    share.next_row += keys.size();
  });
  for (u64 at = 0; at < shares.size(); ++at)
    yield.tallies[at % run.lane_count].merge(shares[at].tally);
}

}  // namespace

void harvest(const Search& search, const Traversal& traversal,
             std::optional<std::span<const Slot>> reached, Team team, const Yield& yield) {
  const Job& job = traversal.job;
  const bool real = job.plan.values == ValueKind::real;
  const Columns columns(traversal, reached, false);
  // An ordered search has kept to its limits.
  const bool filtered = job.targets || (!job.plan.ordered && !job.limits.empty());
  const Reader reader(search, traversal, columns, team, filtered);
  if (yield.per_node != nullptr)
    yield.per_node->expect(columns.size() * traversal.lane_count, team.size);
  std::vector<Share> shares = count_values(reader, traversal, yield.per_node);
  for (u64 at = 0; at < shares.size(); ++at) {
    Tally& total = yield.tallies[at % traversal.lane_count];
    shares[at].next_row = total.reached;
    total.merge(std::exchange(shares[at].tally, {}));
  }
  const auto rows = static_cast<i64>(rows_of(yield.tallies));
  if (yield.room != nullptr && yield.room->fetch_sub(rows, std::memory_order_relaxed) < rows)
    return;
  if (real || !yield.rows.empty())
    sum_reals_and_write_rows(search, reader, traversal, columns, shares, yield);

  if (job.plan.ordered || real || job.rules.kernel != nullptr) return;
  // A sum that stuck at the ceiling anywhere may have come down again into a reported value.
  const Columns all(traversal, reached, true);
  shares = count_values(Reader(search, traversal, all, team, false), traversal, nullptr);
  for (u64 at = 0; at < shares.size(); ++at) {
    u64& magnitude = yield.tallies[at % traversal.lane_count].magnitude;
    magnitude = std::max(magnitude, shares[at].tally.magnitude);
  }
}

}  // namespace kleene::cpu
