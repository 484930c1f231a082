// Direction-optimising breadth-first search for one query (Beamer, Asanovic and Patterson, 2012).
// A slot's value is its bit in `seen`; its hops are the round in which the bit was set.
#include <utility>

#include "backend/cpu/search.hpp"
#include "backend/cpu/sift.hpp"
#include "core/vector_isa.hpp"

namespace kleene::cpu {
namespace {

class BitSearch final : public Search {
 public:
  BitSearch(const SearchSpec& spec, bool measuring)
      : Search(spec, measuring),
        next_(arena_, spec.slot_count, spec.queue_capacity),
        seen_(arena_.filled<u64>(words_for(spec.slot_count))),
        drafts_(arena_.filled<u64>(
            spec.threads <= most_drafts ? words_for(spec.slot_count) * (spec.threads - 1) : 0)),
        levels_(arena_.uninitialised<u32>(spec.levels ? spec.slot_count : 0)) {
    closed_ = seen_.data();
  }

  void read(std::span<const Slot> slots, u32 /*group*/, Readings& readings) const override {
    Readings::Lane& lane = readings.lanes[0];
    u32 count = 0;
    for (u32 place = 0; place < slots.size(); ++place) {
      lane.places[count] = static_cast<u8>(place);
      count += test_bit(seen_.data(), slots[place]);
    }
    for (u32 at = 0; at < count; ++at)
      lane.keys[at] = spec_.levels ? levels_[slots[lane.places[at]]] : 0;
    lane.count = count;
  }

 private:
  /// A larger team would spend more on merging its bitmaps than on atomics.
  static constexpr unsigned most_drafts = 32;

  /// How a round has left what it found.
  enum class Found {
    /// Claimed in `seen`, and listed in `next`.
    claimed,
    /// In the bitmap of `next`.
    mapped,
    /// In that bitmap and the other threads' drafts.
    drafted,
  };

  struct Program {
    struct Offer {};
    struct Sender {
      Offer operator()(AnyWeights /*weights*/, u64 /*arc*/) const { return {}; }
    };
    static constexpr bool weighted = false;
    static constexpr u32 first_stride = 2;
    static constexpr u32 lookahead = 0;

    BitSearch& search;
    unsigned worker;
    /// Where to set the bits of the heads, unless they are to be claimed.
    u64* marks;
    OneLane lane{*search.run_};

    static Offer offer(Slot /*tail*/, AnyWeights /*weights*/, u64 /*arc*/) { return {}; }
    static Sender sender(Slot /*tail*/) { return {}; }
    bool restrict(Offer& /*offer*/, u32 row, u32 /*place*/) const { return lane.passes(row); }

    void receive(Slot* heads, const Offer* /*offers*/, u32 count) const {
      if (marks != nullptr) {
        for (u32 at = 0; at < count; ++at) marks[heads[at] / 64] |= bit_of(heads[at]);
        return;
      }
      u64* seen = search.seen_.data();
      const u32 fresh =
          claim_bits(seen, heads, keep_unseen(seen, heads, count), heads, search.shared_);
      search.expect({heads, fresh}, [](Slot) {});
      const u32 left = search.keep_ahead(heads, fresh, worker, [](Slot) { return true; });
      if (left != fresh) add_to<u64>(search.tally_.reached, fresh - left, search.shared_);
      search.next_.add({heads, left}, search.shared_);
    }

    bool absorb(Slot head, std::span<const Offer> offers, u32 avoiding) const {
      if (avoiding != 0 && !lane.passes(avoiding)) return true;
      marks[head / 64] |= u64{!offers.empty()} << (head % 64);
      return !offers.empty();
    }
  };

  void start() override {
    level_ = 0;
    settled_targets_ = 0;
    tally_ = {};
    for_each_seed([&](Slot seed, u32) {
      seen_[seed / 64] |= bit_of(seed);
      next_.add({&seed, 1}, false);
    });
  }

  bool advance() override {
    if (found_ != Found::claimed) claim_marks();
    found_ = Found::claimed;
    frontier_.clear(team_);
    std::swap(frontier_, next_);
    add_hops(tally_, frontier_.size(), level_);
    if (spec_.levels) {
      frontier_.for_chunks(team_.for_work(frontier_.size()),
                           [&](std::span<const Slot> slots, unsigned) {
                             for (const Slot slot : slots) levels_[slot] = level_;
                           });
    }
    return level_++ < run_->limit(0) && !targets_settled();
  }

  void claim_marks() {
    const u64 words = seen_.size();
    const Team team = team_.for_work(words * 2);
    const std::span<u64> marks = next_.bits();
    team.share(words, 1024, [&](u64 begin, u64 end, unsigned) {
      u64 count = 0;
      vectorised([&] {
        for (u64 draft = 0; found_ == Found::drafted && draft < drafts_.size(); draft += words) {
          for (u64 word = begin; word < end; ++word)
            marks[word] |= std::exchange(drafts_[draft + word], 0);
        }
        for (u64 word = begin; word < end; ++word) {
          marks[word] &= ~seen_[word];
          seen_[word] |= marks[word];
          count += std::popcount(marks[word]);
        }
      });
      next_.add_mapped(count, team.size > 1);
    });
  }

  bool targets_settled() {
    if (!run_->job.targets) return false;
    const std::span<const Target> targets = *run_->job.targets;
    for (; settled_targets_ < targets.size(); ++settled_targets_) {
      const Target& target = targets[settled_targets_];
      if (test_bit(seen_.data(), target.node) == 0 && run_->reports(target, 0)) return false;
    }
    return true;
  }

  void prepare(Topology topology) override {
    if ((topology_bit(topology) & pull_topologies) != 0) {
      found_ = Found::mapped;
    } else if (topology != Topology::fused_wave && !(shared_ && drafts_.empty()) &&
               sample_.edges > static_cast<float>(shared_ ? drafts_.size() : 4 * seen_.size())) {
      // A wide round is cheaper if each thread marks a bitmap of its own, with no test or atomic.
      found_ = shared_ ? Found::drafted : Found::mapped;
    }
  }

  void push(std::span<const Slot> tails, RowPart part, unsigned worker) override {
    u64* marks = nullptr;
    if (found_ != Found::claimed)
      marks = worker == 0 ? next_.bits().data() : &drafts_[(worker - 1) * seen_.size()];
    vectorised([&] {
      Program program{*this, worker, marks};
      Push(program, run_->graph)(tails, part);
    });
  }

  /// Along a chain, setting up a round takes ten times as long as its work.
  u32 crawl() override {
    const Job& job = run_->job;
    if (job.restricted || found_ != Found::claimed || !frontier_.is_queue()) return 0;
    // Targets and cancellation are looked at between calls.
    const u64 most_rounds = std::min<u64>(run_->limit(0) - level_, 255) + 1;
    const Side out = run_->graph.out;
    u64* seen = seen_.data();
    std::array<Slot, 2 * crawl_arcs> room;
    std::span<const Slot> tails = frontier_.queue();
    for (u32 rounds = 1;; ++rounds) {
      Slot* fresh = &room[rounds % 2 * crawl_arcs];
      u64 count = 0;
      u64 arcs = 0;
      for (const Slot tail : tails) {
        for (u64 arc = out.offsets[tail]; arc < out.offsets[tail + 1]; ++arc) {
          const Slot head = out.neighbours[arc];
          if (test_bit(seen, head) != 0) continue;
          seen[head / 64] |= bit_of(head);
          fresh[count++] = head;
          arcs += out.degree(head);
        }
      }
      tails = {fresh, count};
      if (arcs == 0 || arcs > crawl_arcs || rounds == most_rounds) {
        next_.add(tails, false);
        return rounds;
      }
      edges_so_far_ += arcs;
      add_hops(tally_, count, level_);
      for (const Slot slot : tails) {
        if (spec_.levels) levels_[slot] = level_;
        trail_.append({&slot, 1}, false);
      }
      ++level_;
    }
  }

  void pull(std::span<const Slot> heads, const u64* active, unsigned worker) override {
    vectorised([&] {
      Program program{*this, worker, next_.bits().data()};
      Pull(program, run_->graph, active != nullptr ? active : seen_.data())(heads);
    });
  }

  /// Takes the arcs out of the slots seen for those into them.
  u64 open_arcs() const override { return all_arcs() - std::min(edges_so_far_, all_arcs()); }

  bool harvest_counts(const Yield& yield) override {
    const Job& job = run_->job;
    if (job.harvest != Harvest::tallies || job.targets || run_->graph.filter.index.state_count > 1)
      return false;
    yield.tallies[0] = tally_;
    return true;
  }

  void forget(std::span<const Slot> slots) override {
    for (const Slot slot : slots) seen_[slot / 64] = 0;
  }

  void forget_all() override { fill(team_, seen_, u64{0}); }

  Frontier next_;
  std::span<u64> seen_;
  /// A bitmap for each thread but the first.
  std::span<u64> drafts_;
  /// Valid where `seen` is set.
  std::span<u32> levels_;
  Found found_ = Found::claimed;
  u32 level_ = 0;
  u64 settled_targets_ = 0;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Search> make_bit_search(const SearchSpec& spec, bool measuring) {
  return std::make_unique<BitSearch>(spec, measuring);
}

}  // namespace kleene::cpu
