// Values for one query. A slot whose value fell waits in a worklist, and each round takes the
// lowest values from it; with negative weights it takes them all, which is Bellman and Ford's way.
#pragma once

#include "backend/cpu/backlog.hpp"
#include "backend/cpu/replicas.hpp"
#include "backend/cpu/search.hpp"
#include "backend/cpu/sift.hpp"
#include "backend/cpu/window.hpp"
#include "backend/cpu/worklist.hpp"
#include "core/vector_isa.hpp"
#include "portable/programs.hpp"

namespace kleene::cpu {

/// What an arc offers is left to the searches of distances and of rules.
template <class Distances>
class ValueSearch : public Search {
  using Value = typename Distances::Value;
  static constexpr Value unreached = Distances::unreached;

 public:
  ValueSearch(const SearchSpec& spec, bool measuring)
      : Search(spec, measuring),
        values_(arena_.filled(spec.slot_count, unreached)),
        replicas_(arena_, values_, spec.slot_count, spec.threads),
        waiting_(arena_, spec.slot_count, spec.queue_capacity),
        throttle_(arena_, spec.slot_count) {}

  void read(std::span<const Slot> slots, u32 /*group*/, Readings& readings) const override {
    Readings::Lane& lane = readings.lanes[0];
    u32 count = 0;
    for (u32 place = 0; place < slots.size(); ++place) {
      const Value value = values_[slots[place]];
      lane.places[count] = static_cast<u8>(place);
      lane.keys[count] = value;
      count += value != unreached ? 1 : 0;
    }
    lane.count = count;
  }

 protected:
  struct Program {
    using Offer = Value;
    struct Sender {
      Value value;
      Offer operator()(AnyWeights weights, u64 arc) const {
        return Distances::extend(value, weights.at<typename Distances::Weight>(arc));
      }
    };
    static constexpr bool weighted = true;
    static constexpr u32 first_stride = longest_stride;
    static constexpr u32 lookahead = 0;

    ValueSearch& search;
    unsigned worker;
    Value* values = search.values_for(worker);
    /// Other threads write these same values.
    bool shared = search.shared_ && !search.replicated_;
    /// The least value past the limit.
    Value barrier = search.barrier_;
    OneLane lane{*search.run_};
    Worklist::Batch added{};

    Sender sender(Slot tail) const { return {peek(values[tail])}; }

    Offer offer(Slot tail, AnyWeights weights, u64 arc) const {
      const Value value = peek(values[tail]);
      return value == unreached ? value : Sender{value}(weights, arc);
    }

    bool restrict(Offer& /*offer*/, u32 row, u32 /*place*/) const { return lane.passes(row); }

    void receive(Slot* heads, Offer* offers, u32 count) {
      count = join(heads, offers, count);
      if (search.replicated_) search.replicas_.log(worker, heads, offers, count);
      enlist(heads, count);
    }

    /// Keeps the offers that were better, and returns their number.
    u32 join(Slot* heads, Offer* offers, u32 count) const {
      count = keep_better(values, barrier, heads, offers, count);
      // An atomic waits alone for its cache line; these fetches overlap.
      for (u32 at = 0; shared && at < count; ++at) __builtin_prefetch(&values[heads[at]], 1);
      for (u32 at = 0; at < count; ++at) lower_to(values[heads[at]], offers[at], shared);
      return count;
    }

    void enlist(Slot* heads, u32 count) {
      if (search.replicated_ && worker != 0) return;
      search.expect({heads, count}, [own = values](Slot slot) {
        // Its neighbours have numbers near its own.
        fetch_soon(own + slot - 48 / sizeof(Value));
        fetch_soon(own + slot + 48 / sizeof(Value));
      });
      count = search.keep_ahead(heads, count, worker,
                                [&](Slot slot) { return peek(values[slot]) <= search.top_; });
      search.waiting_.add(heads, count, added, shared);
    }

    bool absorb(Slot head, std::span<const Offer> offers, u32 avoiding) {
      if (avoiding != 0 && !lane.passes(avoiding)) return true;
      Value best = unreached;
      for (const Offer offer : offers) best = std::min(best, offer);
      if (best < std::min(barrier, values[head])) {
        lower_to(values[head], best, false);
        search.waiting_.add_owned(head, added);
      }
      return false;
    }
  };

  Value* values_for(unsigned worker) const {
    return replicated_ ? replicas_.values(worker) : values_.data();
  }

  void start() override {
    replicated_ = false;
    const LaunchPlan& plan = run_->job.plan;
    barrier_ = plan.ordered
                   ? static_cast<Value>(std::min<i64>(run_->limit(0), Distances::ceiling) + 1)
                   : unreached;
    top_ = unreached;
    window_.open(plan.first_step);
    throttle_.open();
    backlog_ = {};
    settled_targets_ = 0;
    for_each_seed([&](Slot seed, u32) {
      values_[seed] = 0;
      waiting_.add(seed);
    });
  }

  void replay() {
    replicas_.replay(team_, [&](unsigned worker, Slot* heads, Value* offers, u32 count) {
      vectorised([&] {
        Program program{*this, worker};
        program.enlist(heads, program.join(heads, offers, count));
        waiting_.flush(program.added, false);
      });
    });
    replicated_ = replicas_.current();
  }

  bool advance() override {
    if (replicated_) {
      replay();
    } else {
      replicas_.abandon();
    }
    frontier_.clear(team_);
    if (!run_->job.plan.ordered || idle()) {
      waiting_.drain(frontier_);
      return true;
    }
    select_window();
    if (!run_->job.targets || !targets_settled()) return true;
    backlog_.take_all(values_.data(), [&](Slot slot) { waiting_.add(slot); });
    waiting_.drain(frontier_);
    return false;
  }

  bool idle() const { return waiting_.size() == 0 && backlog_.size() == 0; }

  void select_window() {
    if (throttle_.engaged()) {
      select_from_backlog();
    } else {
      slide_window();
      waiting_.select(frontier_, [this](unsigned worker) {
        return [values = values_for(worker), top = top_](Slot slot) { return values[slot] <= top; };
      });
    }
    throttle_.note(frontier_);
  }

  void select_from_backlog() {
    waiting_.drain(frontier_);
    frontier_.for_chunks({}, [&](std::span<const Slot> slots, unsigned) {
      for (const Slot slot : slots) backlog_.add(slot, values_[slot]);
    });
    frontier_.clear(team_);
    top_ = backlog_.take_lowest(throttle_.allowance(backlog_.size()), values_.data(),
                                [&](Slot slot) { waiting_.add(slot); });
    waiting_.drain(frontier_);
  }

  void slide_window() {
    const double share = Window::share(waiting_.size(), sample_);
    Value lowest = unreached;
    window_sample_.clear();
    waiting_.sample(static_cast<u64>(16 / share) + 16, [&](Slot slot) {
      lowest = std::min(lowest, values_[slot]);
      window_sample_.push_back(Distances::real ? real_of_key(values_[slot])
                                               : static_cast<double>(values_[slot]));
    });
    const double top = window_.top(window_sample_, share);
    i64 key = Distances::real ? key_of_real(top) : Distances::ceiling;
    if (!Distances::real && top < static_cast<double>(key)) key = static_cast<i64>(top);
    // Rounding must not leave the window empty.
    top_ = std::max(static_cast<Value>(key), lowest);
  }

  /// The frontier holds the lowest waiting value, and no later one can fall below that.
  bool targets_settled() {
    Value lowest = unreached;
    frontier_.for_chunks({}, [&](std::span<const Slot> slots, unsigned) {
      for (const Slot slot : slots) lowest = std::min(lowest, values_[slot]);
    });
    const std::span<const Target> targets = *run_->job.targets;
    for (; settled_targets_ < targets.size(); ++settled_targets_) {
      const Target& target = targets[settled_targets_];
      if (values_[target.node] > lowest && run_->reports(target, 0)) return false;
    }
    return true;
  }

  void prepare(Topology topology) override {
    // Making the copies must cost less than the round, and several arcs must contend for a slot.
    const bool wide =
        replicas_.current() || (sample_.edges * 16 > static_cast<float>(spec_.slot_count) &&
                                all_arcs() > 2 * spec_.slot_count);
    replicated_ = shared_ && wide && replicas_.available() &&
                  (topology == Topology::sparse || topology == Topology::hybrid);
    if (replicated_) replicas_.refresh(team_);
  }

  void forget(std::span<const Slot> slots) override {
    for (const Slot slot : slots) values_[slot] = unreached;
  }

  void forget_all() override { fill(team_, values_, unreached); }

  std::span<Value> values_;
  Replicas<Value> replicas_;
  /// This round works on the replicas.
  bool replicated_ = false;
  Worklist waiting_;
  Backlog<Value> backlog_;
  Throttle throttle_;
  Window window_;
  std::vector<double> window_sample_;
  Value top_ = unreached;
  Value barrier_ = unreached;
  u64 settled_targets_ = 0;
};

}  // namespace kleene::cpu
