// Many breadth-first searches as the bit lanes of one (Then and others, "The more the merrier").
//
// A slot offers all that it has `seen`, and gathers into `next`, which runs one round ahead;
// between rounds their difference is counted. Where rounds need not stay in step, the two are one
// array, and a bit can cross several arcs in one round.
#include <cstring>
#include <utility>

#include "backend/cpu/bit_row.hpp"
#include "backend/cpu/lane_levels.hpp"
#include "backend/cpu/search.hpp"
#include "backend/cpu/starting_line.hpp"
#include "backend/cpu/worklist.hpp"
#include "core/vector_isa.hpp"

namespace kleene::cpu {
namespace {

template <u32 words>
class BitLanes final : public Search {
  using Row = BitRow<words>;

 public:
  BitLanes(const SearchSpec& spec, bool measuring)
      : Search(spec, measuring),
        seen_(arena_.filled<Row>(spec.slot_count)),
        next_(spec.in_step ? arena_.filled<Row>(spec.slot_count) : seen_),
        levels_(arena_, spec),
        full_(arena_.filled<u64>(words_for(spec.slot_count))),
        changed_(arena_, spec.slot_count, spec.queue_capacity),
        workers_(arena_.filled<Worker>(spec.threads)),
        masked_(arena_.uninitialised<Row>(u64{block_room} * spec.threads)) {
    closed_ = full_.data();
  }

  void read(std::span<const Slot> slots, u32 group, Readings& readings) const override {
    for (Readings::Lane& lane : readings.lanes) lane.count = 0;
    for (u32 place = 0; place < slots.size(); ++place) {
      const u64 lanes = seen_[slots[place]].word(group);
      if (lanes == 0) continue;
      levels_.read(slots[place], group, lanes, [&](u32 bit, i64 hops) {
        Readings::Lane& lane = readings.lanes[bit];
        lane.places[lane.count] = static_cast<u8>(place);
        lane.keys[lane.count++] = hops;
      });
    }
  }

 private:
  struct alignas(64) Worker {
    /// The lanes that gained a slot in this round.
    Row grown;
    LaneCounter<Row> counter;
    u64 filled_arcs = 0;
  };

  struct Program {
    struct Offer {
      const Row* seen;
      /// The words of the lanes that may not take it; null for none.
      const void* barred;
    };
    struct Sender {
      const Row* row;
      Offer operator()(AnyWeights /*weights*/, u64 /*arc*/) const { return {row, nullptr}; }
    };
    static constexpr bool weighted = false;
    static constexpr u32 first_stride = 12;
    static constexpr u32 lookahead = 32;

    BitLanes& search;
    unsigned worker;
    const Row* seen = search.seen_.data();
    Row* next = search.next_.data();
    /// Other threads write the rows that are offered.
    bool moving = search.shared_ && seen == next;
    Row live = search.live_;
    Row grown{};
    const u32* filter_rows = search.run_->barred_words(0);
    Worklist::Batch added{};

    Offer offer(Slot tail, AnyWeights /*weights*/, u64 /*arc*/) const {
      return {seen + tail, nullptr};
    }
    Sender sender(Slot tail) const { return {seen + tail}; }
    static void prefetch(const Offer& offer) { offer.seen->prefetch(); }

    Row lanes_of(const Offer& offer) const {
      const Row row = moving ? peek_row(*offer.seen) : *offer.seen;
      return offer.barred == nullptr ? row : row.without(Row::load(offer.barred));
    }

    bool restrict(Offer& offer, u32 row, u32 place) const {
      const void* barred = filter_rows + u64{row} * mask_words;
      if (offer.barred != nullptr) [[unlikely]] {
        barred = &(search.masked_[worker * block_room + place] =
                       Row::load(barred) | Row::load(offer.barred));
      }
      offer.barred = barred;
      // One word nearly always tells.
      u64 first_word = 0;
      std::memcpy(&first_word, barred, sizeof first_word);
      return (live.word(0) & ~first_word) != 0 || live.without(Row::load(barred)).any();
    }

    void receive(Slot* heads, const Offer* offers, u32 count) {
      const bool shared = search.shared_;
      u32 changed = 0;
      for (u32 at = 0; at < count; ++at) {
        next[heads[std::min(at + lookahead, count - 1)]].prefetch();
        Row& row = next[heads[at]];
        const Row fresh = (lanes_of(offers[at]) & live).without(shared ? peek_row(row) : row);
        if (!fresh.any()) continue;
        if (shared) {
          row.join_atomically(fresh);
        } else {
          row = row | fresh;
        }
        grown = grown | fresh;
        heads[changed++] = heads[at];
      }
      changed = search.keep_ahead(heads, changed, worker, [](Slot) { return true; });
      search.changed_.add(heads, changed, added, shared);
    }

    bool absorb(Slot head, std::span<const Offer> offers, u32 avoiding) {
      if (offers.empty()) return false;
      Row gathered;
      for (const Offer& offer : offers) {
        prefetch((&offer)[lookahead]);
        gathered = gathered | lanes_of(offer);
      }
      const Row wanted = avoiding == 0 ? live : live.without(search.barred(avoiding));
      const Row fresh = (gathered & wanted).without(next[head]);
      const Row row = next[head] | fresh;
      if (fresh.any()) {
        poke_row(next[head], row);
        grown = grown | fresh;
        search.changed_.add_owned(head, added);
      }
      if (wanted.without(row).any()) return false;
      // The slot stays full, unless waiting lanes come back.
      search.full_[head / 64] |= bit_of(head);
      search.workers_[worker].filled_arcs +=
          search.run_->graph.in.degree(search.run_->graph.node_of(head));
      return true;
    }
  };

  Row barred(u32 row) const { return Row::load(run_->barred_words(row)); }

  void start() override {
    level_ = 0;
    levels_.start(run_->job);
    line_.start(*run_, spec_.in_step && counts_suffice() && run_->job.limits.empty());
    live_ = {};
    for (Worker& worker : workers_) worker.filled_arcs = 0;
    tallies_.assign(run_->lane_count, {});
    for_each_seed([&](Slot seed, u32 lane) {
      next_[seed].set(lane);
      workers_[0].grown.set(lane);
      changed_.add(seed);
    });
  }

  bool advance() override {
    frontier_.clear(team_);
    changed_.drain(frontier_);
    live_ = {};
    for (Worker& worker : workers_) live_ = live_ | std::exchange(worker.grown, {});
    live_ = live_ | line_.waiting();
    const std::span<const Slot> lined_up =
        line_.steer(frontier_, run_->graph, level_,
                    [&](Slot slot) { return next_[slot].without(seen_[slot]); });
    if (spec_.in_step && frontier_.size() > 0) commit();
    if (!lined_up.empty()) go_on_from(lined_up);
    Row done;
    if (!run_->job.limits.empty()) {
      live_.for_each_lane([&](u32 lane) {
        if (level_ >= run_->limit(lane)) done.set(lane);
      });
    }
    live_ = live_.without(done);
    if (may_check_targets()) live_ = live_ & lanes_missing_targets();
    ++level_;
    return live_.any();
  }

  void go_on_from(std::span<const Slot> slots) {
    live_ = live_.without(line_.waiting());
    line_.note_round();
    for (const Slot slot : slots) changed_.add(slot);
    frontier_.clear(team_);
    changed_.drain(frontier_);
    // What a pull has found to be full may not be so for the lanes that waited.
    if (open_arcs() == all_arcs()) return;
    fill(team_, full_, u64{0});
    for (Worker& worker : workers_) worker.filled_arcs = 0;
  }

  void commit() {
    if (spec_.levels && levels_.deepen(level_)) {
      for_each_reached([&](Slot slot, unsigned) { levels_.clear_top_digit(slot); });
    }
    const bool counting = counts_suffice();
    frontier_.for_chunks(team_.for_work(frontier_.size() * words),
                         [&](std::span<const Slot> slots, unsigned worker) {
                           vectorised([&] {
                             for (u64 at = 0; at < slots.size(); ++at) {
                               const Slot coming = slots[std::min<u64>(at + 16, slots.size() - 1)];
                               seen_[coming].prefetch();
                               next_[coming].prefetch();
                               const Slot slot = slots[at];
                               const Row before = seen_[slot];
                               const Row fresh = next_[slot].without(before);
                               seen_[slot] = before | fresh;
                               if (counting && slot < run_->graph.stride)
                                 workers_[worker].counter.add(fresh);
                               if (spec_.levels) levels_.write(slot, before, fresh, level_);
                             }
                           });
                         });
    drain_counters();
  }

  void drain_counters() {
    for (Worker& worker : workers_) {
      worker.counter.drain([&](u32 lane, u64 count) {
        add_hops(tallies_[lane], count, level_ - line_.lost_rounds(lane));
      });
    }
  }

  Row lanes_missing_targets() const {
    Row missing;
    for (const Target& target : *run_->job.targets) {
      missing = missing | live_.without(target.row == 0 ? seen_[target.node]
                                                        : seen_[target.node] | barred(target.row));
    }
    return missing;
  }

  template <class Operator>
  void operate(unsigned worker, const Operator& run) {
    vectorised([&] {
      Program program{*this, worker};
      run(program);
      changed_.flush(program.added, shared_);
      workers_[worker].grown = workers_[worker].grown | program.grown;
    });
  }

  void push(std::span<const Slot> tails, RowPart part, unsigned worker) override {
    operate(worker, [&](Program& program) { Push(program, run_->graph)(tails, part); });
  }

  void pull(std::span<const Slot> heads, const u64* active, unsigned worker) override {
    operate(worker, [&](Program& program) { Pull(program, run_->graph, active)(heads); });
  }

  u64 open_arcs() const override {
    u64 open = all_arcs();
    for (const Worker& worker : workers_) open -= worker.filled_arcs;
    return open;
  }

  bool counts_suffice() const {
    return !spec_.levels && !run_->job.targets && run_->job.harvest <= Harvest::per_node;
  }

  bool harvest_counts(const Yield& yield) override {
    if (!counts_suffice()) return false;
    if (yield.per_node != nullptr) yield.per_node->expect(run_->layout.node_count, spec_.threads);
    if (!spec_.in_step || yield.per_node != nullptr) {
      for_each_reached([&](Slot slot, unsigned worker) {
        if (slot >= run_->layout.node_count) return;
        if (!spec_.in_step) workers_[worker].counter.add(seen_[slot]);
        if (yield.per_node != nullptr) yield.per_node->add(slot, seen_[slot].count());
      });
      drain_counters();
    }
    std::ranges::copy(tallies_, yield.tallies.begin());
    return true;
  }

  /// Calls `visit(slot, worker)` once on each slot that some lane has seen.
  template <class Visit>
  void for_each_reached(const Visit& visit) {
    const auto listed = reached();
    const u64 count = listed ? listed->size() : spec_.slot_count;
    team_.for_work(count * words)
        .share(count, chunk_slots, [&](u64 begin, u64 end, unsigned worker) {
          vectorised([&] {
            for (u64 at = begin; at < end; ++at) {
              const Slot slot = listed ? (*listed)[at] : static_cast<Slot>(at);
              if (seen_[slot].any()) visit(slot, worker);
            }
          });
        });
  }

  void forget(std::span<const Slot> slots) override {
    for (const Slot slot : slots) {
      seen_[slot] = next_[slot] = {};
      full_[slot / 64] = 0;
    }
  }

  void forget_all() override {
    fill(team_, seen_, {});
    if (spec_.in_step) fill(team_, next_, {});
    fill(team_, full_, u64{0});
  }

  /// The lanes that are still searching.
  Row live_;
  std::span<Row> seen_;
  std::span<Row> next_;
  LaneLevels<Row> levels_;
  /// The slots that every live lane has seen or avoids.
  std::span<u64> full_;
  StartingLine<Row> line_;
  Worklist changed_;
  std::span<Worker> workers_;
  /// For each thread, room for the barred lanes of a block whose offers meet several rows.
  std::span<Row> masked_;
  std::vector<Tally> tallies_;
  u32 level_ = 0;
};

}  // namespace

std::unique_ptr<Search> make_bit_lanes(const SearchSpec& spec, bool measuring) {
  if (spec.lanes <= 128) return std::make_unique<BitLanes<2>>(spec, measuring);
  if (spec.lanes <= 256) return std::make_unique<BitLanes<4>>(spec, measuring);
  if (spec.lanes <= 512) return std::make_unique<BitLanes<8>>(spec, measuring);
  return std::make_unique<BitLanes<16>>(spec, measuring);
}

}  // namespace kleene::cpu
