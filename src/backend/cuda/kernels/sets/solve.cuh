// The least solution of a set system, in one launch. A round is steps that pull news along the
// copies until none is left, then one step that brings the joins up to date:
//
//     into += members[new in left]  +  new in members[left]
//
// One warp owns a set for a step, so no row has two writers. A copy step may read news that is
// being written; it then finds some of it, or zeros, and the writer queues it again. The join step
// writes only `given`, which nothing reads in that step.
//
// Taking all queued sets at once makes for few steps, but along a chain each set would then be
// pulled once for every set before it. A round that repeats itself so goes on in the order of
// levels.
#pragma once

#include "backend/cuda/kernels/sets/accumulator.cuh"
#include "backend/cuda/kernels/team.cuh"

namespace kleene::device::sets {

using Grid = Team<true>;

inline constexpr u32 most_repeats = 8;
inline constexpr u32 levels_at_once = 8;

class Solver {
 public:
  Solver(const Parameters& p, u32* words) : p_(p), sum_(p, words) {}

  void run(Outcome& outcome, Row* harvest) {
    const u64 began = cycle_count();
    const Position resumed = p_.progress->position;
    if (resumed.step == 0) {
      if (Grid::thread() == 0) wake(0);
      next_step();
    } else {
      step_ = resumed.step;
      round_ = resumed.round;
      queued_ = resumed.queued;
    }
    Handover last = handover(step_);
    last.stop = running;
    bool joined = resumed.joined;
    while (last.stop == running && (last.queued != 0 || !joined)) {
      joined = last.queued == 0;
      if (joined) {
        join_all();
        ++round_;
        queued_ = 0;
      }
      pull_all(last);
      if (Grid::thread() == 0 && p_.slice_cycles != 0 && cycle_count() - began > p_.slice_cycles) {
        atomicMax(&handover(step_ + 1).stop, paused);
      }
      last = next_step();
    }
    if (Grid::thread() == 0) outcome.harvest_begin = p_.progress->arena_used;
    if (last.stop == running) last = next_step();
    if (last.stop == running) {
      for (u32 at = Grid::warp(); at < p_.wanted_count; at += Grid::warps()) {
        sum_.add(load(p_.sets[p_.wanted[at]].whole));
        const Row sorted = sum_.move_into({});
        if (lane_id() == 0) store(harvest[at], sorted);
      }
      last = next_step();
    }
    if (Grid::thread() != 0) return;
    p_.progress->position = {step_, round_, joined, queued_};
    outcome.harvest_end = p_.progress->arena_used;
    outcome.rounds = round_ - 1;
    outcome.stop = last.stop;
  }

 private:
  u32* queue(u32 step) const { return p_.queues + u64{step % 2} * p_.set_count; }
  Handover& handover(u32 step) const { return p_.progress->handovers[step % 3]; }

  Handover next_step() {
    ++step_;
    if (sum_.out_of_room() && lane_id() == 0) atomicMax(&handover(step_).stop, arena_full);
    if (Grid::thread() == 0) {
      handover(step_ + 1) = {};
      // Reading host memory takes as long as a short step.
      if (step_ % 8 == 0 && *p_.cancelled != 0) atomicMax(&handover(step_).stop, cancelled);
    }
    Grid::meet(&p_.progress->barrier);
    return handover(step_);
  }

  /// Queues a set for the next step. One thread calls it.
  void wake(u32 set) const {
    if (atomicExch(p_.queued_for + set, step_ + 1) == step_ + 1) return;
    queue(step_ + 1)[atomicAdd(&handover(step_ + 1).queued, 1U)] = set;
    if (queued_ <= u64{most_repeats} * p_.set_count) return;
    u32& least_level = handover(step_ + 1).least_level;
    if (~p_.levels[set] > __ldcg(&least_level)) atomicMax(&least_level, ~p_.levels[set]);
  }

  void pull_all(Handover last) {
    queued_ += last.queued;
    Grid::for_each_word(last.queued, [&](u32 at) {
      const u32 own = at < last.queued ? queue(step_)[at] : no_node;
      const bool early = own != no_node && last.least_level != 0 &&
                         p_.levels[own] - ~last.least_level >= levels_at_once;
      if (early) wake(own);
      for (u32 lanes = warp_ballot(own != no_node && !early); lanes != 0; lanes &= lanes - 1) {
        pull(from_lane(own, __ffs(lanes) - 1));
      }
    });
  }

  void pull(u32 number) {
    Set& set = p_.sets[number];
    const u32 pulled = from_lane(lane_id() == 0 ? atomicExch(&set.pulled, step_) : 0, 0);
    const u32 end = p_.inputs.offsets[number + 1];
    for (u32 first = p_.inputs.offsets[number]; first < end; first += 32) {
      const Set* input =
          first + lane_id() < end ? p_.sets + p_.inputs.items[first + lane_id()] : nullptr;
      sum_.add_each(input != nullptr && input->step >= pulled ? load(input->news) : Row{});
    }
    sum_.add(load(set.given));
    if (const u32 seed = p_.seeds[number]; seed != no_node) sum_.add(Word{seed / 32, bit_of(seed)});
    const Row whole = load(set.whole);
    if (!sum_.remove(whole)) return;

    const u32 residues = sum_.residues();
    const bool first_of_round = set.round != round_;
    Row news = load(set.news);
    if (first_of_round) news.count = 0;
    news = sum_.move_into(news);
    sum_.add(news);
    const Row grown = sum_.move_into(whole);
    if (lane_id() == 0) {
      store(set.news, news);
      store(set.whole, grown);
      set.round = round_;
      set.step = step_;
      set.residues |= residues;
    }
    for (u32 at = p_.copies.offsets[number] + lane_id(); at < p_.copies.offsets[number + 1];
         at += 32) {
      wake(p_.copies.items[at]);
    }
    if (first_of_round) tell_families(number, whole.count == 0);
  }

  void tell_families(u32 number, bool was_empty) const {
    const Lists<Membership>& lists = p_.memberships;
    for (u32 at = lists.offsets[number] + lane_id(); at < lists.offsets[number + 1]; at += 32) {
      const Membership member = lists.items[at];
      if (was_empty) wake(member.entry);
      mark(p_.grown[member.word], member.bit);
      mark(p_.grown_residues[member.family], p_.families.items[member.word].index % 32);
    }
  }

  /// The first mark of a round clears those of the last.
  void mark(u64& marks, u32 bit) const {
    atomic_max(&marks, u64{round_} << 32);
    atomicOr(reinterpret_cast<unsigned long long*>(&marks), 1ULL << bit);
  }
  u32 of_this_round(u64 marks) const { return marks >> 32 == round_ ? static_cast<u32>(marks) : 0; }

  bool may_read_news(Join join) const {
    return (of_this_round(p_.grown_residues[join.family]) & p_.sets[join.left].residues) != 0;
  }

  void join_all() {
    Grid::for_each_word(p_.join_count, [&](u32 own) {
      const bool due = own < p_.join_count && (p_.sets[p_.joins[own].left].round == round_ ||
                                               may_read_news(p_.joins[own]));
      for (u32 lanes = warp_ballot(due); lanes != 0; lanes &= lanes - 1) {
        join(p_.joins[from_lane(own, __ffs(lanes) - 1)]);
      }
    });
  }

  void join(Join join) {
    const Set& left = p_.sets[join.left];
    if (left.round == round_) add_members(load(left.news), join.family, false);
    if (may_read_news(join)) add_members(load(left.whole), join.family, true);
    Set& into = p_.sets[join.into];
    if (!sum_.remove(load(into.whole))) return;
    Row given = load(into.given);
    given.count = 0;
    given = sum_.move_into(given);
    if (lane_id() != 0) return;
    store(into.given, given);
    wake(join.into);
  }

  /// The place of the family's word with this index, or of some other word of it.
  u32 find_word(u32 family, u32 index) const {
    u32 low = p_.families.offsets[family];
    for (u32 size = p_.families.offsets[family + 1] - low; size > 1; size -= size / 2) {
      if (p_.families.items[low + size / 2].index <= index) low += size / 2;
    }
    return low;
  }

  void add_members(Row columns, u32 family, bool news_only) {
    for (u32 first = 0; first < columns.count; first += 32) {
      const u32 at = first + lane_id();
      const Word word = at < columns.count ? p_.arena[columns.first + at] : Word{};
      const u32 place = find_word(family, word.index);
      const FamilyWord own = p_.families.items[place];
      u32 chosen = own.index == word.index ? word.bits & own.bits : 0;
      if (news_only) chosen &= of_this_round(p_.grown[place]);
      if (!warp_any(chosen != 0)) continue;

      const BitDealer dealer(chosen, 32 * lane_id());
      for (u32 rank = 0, total = dealer.total(); rank < total; rank += 32) {
        const u32 dealt = dealer.deal(rank + lane_id());
        const u32 member = from_lane(own.first_member, dealt / 32 % 32) +
                           __popc(from_lane(own.bits, dealt / 32 % 32) & (bit_of(dealt) - 1));
        const Set* set = dealt != no_node ? p_.sets + p_.member_sets[member] : nullptr;
        sum_.add_each(set != nullptr ? load(news_only ? set->news : set->whole) : Row{});
      }
    }
  }

  const Parameters& p_;
  Accumulator sum_;
  /// Both start above what zeroed stamps could be taken for.
  u32 step_ = 1;
  u32 round_ = 1;
  u64 queued_ = 0;
};

template <bool shared>
void solve(const Parameters& p, Outcome* outcome) {
  extern __shared__ u32 shared_words[];
  u32* words = shared ? shared_words + threadIdx.x / 32 * p.word_count
                      : p.accumulators + u64{Grid::warp()} * p.word_count;
  for (u32 at = lane_id(); shared && at < p.word_count; at += 32) words[at] = 0;
  Solver(p, words).run(*outcome, reinterpret_cast<Row*>(outcome + 1));
}

}  // namespace kleene::device::sets
