// Distances for many queries as the value lanes of one Bellman-Ford search, in place: one fetch of
// a neighbour's row serves them all.
//
// The time goes in fetching rows, so a pull passes over each arc that could not lower the head's
// highest lane even from the tail's lowest.
#include "backend/cpu/search.hpp"
#include "backend/cpu/shared_row.hpp"
#include "backend/cpu/worklist.hpp"
#include "core/vector_isa.hpp"
#include "portable/programs.hpp"

namespace kleene::cpu {
namespace {

template <class Distances>
class ValueLanes final : public Search {
  using Value = typename Distances::Value;
  using Weight = std::conditional_t<Distances::real, double, Value>;
  static constexpr Value unreached = Distances::unreached;
  static constexpr u32 lanes = value_row_bytes / sizeof(Value);

  struct alignas(value_row_bytes) Row : std::array<Value, lanes> {
    static Row of(Value value) {
      Row row;
      row.fill(value);
      return row;
    }

    Value lowest() const {
      Value least = unreached;
      for (u32 lane = 0; lane < lanes; ++lane)
        least = (*this)[lane] < least ? (*this)[lane] : least;
      return least;
    }

    void prefetch() const {
      fetch_soon(this->data());
      fetch_soon(this->data() + lanes / 2);
    }
  };

 public:
  ValueLanes(const SearchSpec& spec, bool measuring)
      : Search(spec, measuring),
        rows_(arena_.filled(spec.slot_count, Row::of(unreached))),
        lowest_(arena_.filled(spec.slot_count, unreached)),
        changed_(arena_, spec.slot_count, spec.queue_capacity) {}

  void read(std::span<const Slot> slots, u32 /*group*/, Readings& readings) const override {
    for (u32 number = 0; number < run_->lane_count; ++number) {
      Readings::Lane& lane = readings.lanes[number];
      u32 count = 0;
      for (u32 place = 0; place < slots.size(); ++place) {
        const Value value = rows_[slots[place]][number];
        lane.places[count] = static_cast<u8>(place);
        lane.keys[count] = value;
        count += value != unreached ? 1 : 0;
      }
      lane.count = count;
    }
  }

 private:
  /// `Distances::extend` that also keeps `unreached`, in a form that vectorises at its own width.
  static Value extend(Value value, Weight weight) {
    if constexpr (std::is_unsigned_v<Value>) {
      const auto room = static_cast<Value>(Distances::ceiling - weight);
      return std::max(value, static_cast<Value>(std::min(value, room) + weight));
    } else if constexpr (Distances::real) {
      return Distances::extend(value, weight);
    } else {
      const Value sum = Distances::extend(std::min(value, Distances::ceiling), weight);
      return value == unreached ? value : sum;
    }
  }

  static Weight weight_of(AnyWeights weights, u64 arc) {
    if constexpr (Distances::real) return weights.at<double>(arc);
    return static_cast<Weight>(std::min<i64>(weights.integer(arc), Distances::ceiling));
  }

  /// Makes `masked` a copy of `from` in which the `barred` lanes are unreached.
  static const Row& mask(Row& masked, const Row& from, u64 barred) {
    constexpr u32 group = 16;
    static constexpr auto bits = [] {
      std::array<Value, group> each{};
      for (u32 lane = 0; lane < group; ++lane) each[lane] = static_cast<Value>(u64{1} << lane);
      return each;
    }();
    for (u32 first = 0; first < lanes; first += group) {
      const auto some = static_cast<Value>(barred >> first & 0xffff);
#pragma omp simd
      for (u32 lane = 0; lane < group; ++lane) {
        const Value value = from[first + lane];
        masked[first + lane] = (some & bits[lane]) != 0 ? unreached : value;
      }
    }
    return masked;
  }

  struct Program {
    struct Offer {
      const Row* row;
      Weight weight;
      /// The lanes that may not take it.
      u64 barred;
    };
    struct Sender {
      const Row* row;
      Offer operator()(AnyWeights weights, u64 arc) const {
        return {row, weight_of(weights, arc), 0};
      }
    };
    static constexpr bool weighted = true;
    static constexpr u32 first_stride = longest_stride;
    static constexpr u32 lookahead = 32;

    ValueLanes& search;
    unsigned worker;
    Row* rows = search.rows_.data();
    const Value* lowest = search.lowest_.data();
    bool shared = search.shared_;
    Worklist::Batch added{};

    Offer offer(Slot tail, AnyWeights weights, u64 arc) const {
      return {rows + tail, weight_of(weights, arc), 0};
    }
    Sender sender(Slot tail) const { return {rows + tail}; }
    static void prefetch(const Offer& offer) { offer.row->prefetch(); }

    void expect(Slot tail) const { fetch_soon(lowest + tail); }

    auto test_for(Slot head) const {
      const Row& barriers = search.barriers_;
      Value highest = std::numeric_limits<Value>::min();
      const Row& row = rows[head];
      for (u32 lane = 0; lane < lanes; ++lane) {
        const Value bound = barriers[lane] < row[lane] ? barriers[lane] : row[lane];
        highest = bound > highest ? bound : highest;
      }
      return [highest, least = lowest](Slot tail, const Offer& offer) {
        return static_cast<u32>(extend(peek(least[tail]), offer.weight) < highest);
      };
    }

    bool restrict(Offer& offer, u32 row, u32 /*place*/) const {
      const u64 used = low_bits(search.run_->lane_count);
      offer.barred |= search.run_->barred(row) & used;
      return offer.barred != used;
    }

    /// Copies the row only where it must.
    template <class Use>
    auto with_row(const Row& row, const Use& use) const {
      return shared ? use(peek_row(row)) : use(row);
    }

    static void lower(Row& best, const Row& from, Weight weight) {
#pragma omp simd
      for (u32 lane = 0; lane < lanes; ++lane) {
        const Value value = extend(from[lane], weight);
        best[lane] = value < best[lane] ? value : best[lane];
      }
    }

    void join(Row& best, const Offer& offer) const {
      with_row(*offer.row, [&](const Row& from) {
        if (offer.barred == 0) return lower(best, from, offer.weight);
        Row masked;
        lower(best, mask(masked, from, offer.barred), offer.weight);
      });
    }

    /// Makes `best` what `row` should become. False if that is no change.
    bool improves(Row& best, const Row& row) const {
      const Row& barriers = search.barriers_;
      Value difference = 0;
#pragma omp simd reduction(| : difference)
      for (u32 lane = 0; lane < lanes; ++lane) {
        const Value old = row[lane];
        const Value bound = barriers[lane] < old ? barriers[lane] : old;
        best[lane] = best[lane] < bound ? best[lane] : old;
        difference |= static_cast<Value>(best[lane] ^ old);
      }
      return difference != 0;
    }

    void receive(Slot* heads, const Offer* offers, u32 count) {
      u32 changed = 0;
      for (u32 at = 0; at < count; ++at) {
        rows[heads[std::min(at + lookahead, count - 1)]].prefetch();
        Row& row = rows[heads[at]];
        Row best = Row::of(unreached);
        join(best, offers[at]);
        if (!with_row(row, [&](const Row& held) { return improves(best, held); })) continue;
        if (shared) {
          for (u32 lane = 0; lane < lanes; ++lane) lower_to(row[lane], best[lane], true);
        } else {
          row = best;
        }
        lower_to(search.lowest_[heads[at]], best.lowest(), shared);
        heads[changed++] = heads[at];
      }
      changed = search.keep_ahead(heads, changed, worker, [](Slot) { return true; });
      search.changed_.add(heads, changed, added, shared);
    }

    bool absorb(Slot head, std::span<const Offer> offers, u32 avoiding) {
      if (offers.empty()) return false;
      Row best = Row::of(unreached);
      const auto for_each_offer = [&](const auto& take) {
        for (const Offer& offer : offers) {
          prefetch((&offer)[lookahead]);
          take(offer);
        }
      };
      // Only a loop with no branch keeps `best` in registers.
      if (search.run_->job.restricted || (shared && !has_avx2)) {
        for_each_offer([&](const Offer& offer) { join(best, offer); });
      } else if (shared) {
        for_each_offer(
            [&](const Offer& offer) { lower(best, peek_row(*offer.row), offer.weight); });
      } else {
        for_each_offer([&](const Offer& offer) { lower(best, *offer.row, offer.weight); });
      }
      if (avoiding != 0) mask(best, best, search.run_->barred(avoiding));
      if (improves(best, rows[head])) {
        poke_row(rows[head], best);
        lower_to(search.lowest_[head], best.lowest(), false);
        search.changed_.add_owned(head, added);
      }
      return false;
    }
  };

  void start() override {
    barriers_ = Row::of(std::numeric_limits<Value>::min());
    for (u32 lane = 0; lane < run_->lane_count; ++lane) {
      const i64 limit = std::min<i64>(run_->limit(lane), Distances::ceiling);
      barriers_[lane] = run_->job.plan.ordered ? static_cast<Value>(limit + 1) : unreached;
    }
    for_each_seed([&](Slot seed, u32 lane) {
      rows_[seed][lane] = lowest_[seed] = 0;
      changed_.add(seed);
    });
  }

  bool advance() override {
    frontier_.clear(team_);
    changed_.drain(frontier_);
    if (may_check_targets()) lower_barriers();
    return true;
  }

  /// No value as high as a lane's farthest target can bring any of its targets nearer.
  void lower_barriers() {
    Row farthest = Row::of(0);
    for (const Target& target : *run_->job.targets) {
      const u64 barred = target.row == 0 ? 0 : run_->barred(target.row);
      for_each_bit(low_bits(run_->lane_count) & ~barred, [&](u32 lane) {
        farthest[lane] = std::max(farthest[lane], rows_[target.node][lane]);
      });
    }
    for (u32 lane = 0; lane < lanes; ++lane)
      barriers_[lane] = std::min(barriers_[lane], farthest[lane]);
  }

  void push(std::span<const Slot> tails, RowPart part, unsigned worker) override {
    vectorised([&] {
      Program program{*this, worker};
      Push(program, run_->graph)(tails, part);
      changed_.flush(program.added, shared_);
    });
  }

  void pull(std::span<const Slot> heads, const u64* active, unsigned worker) override {
    vectorised([&] {
      Program program{*this, worker};
      Pull(program, run_->graph, active)(heads);
      changed_.flush(program.added, shared_);
    });
  }

  void forget(std::span<const Slot> slots) override {
    for (const Slot slot : slots) {
      rows_[slot] = Row::of(unreached);
      lowest_[slot] = unreached;
    }
  }

  void forget_all() override {
    fill(team_, rows_, Row::of(unreached));
    fill(team_, lowest_, unreached);
  }

  /// For each lane, the least value that is of no use to it.
  Row barriers_{};
  std::span<Row> rows_;
  /// The least value in each row.
  std::span<Value> lowest_;
  Worklist changed_;
};

template <class Distances>
std::unique_ptr<Search> make(const SearchSpec& spec, bool measuring) {
  return std::make_unique<ValueLanes<Distances>>(spec, measuring);
}

}  // namespace

std::unique_ptr<Search> make_value_lanes(const SearchSpec& spec, bool measuring) {
  switch (spec.values) {
    case ValueKind::narrow16:
      return make<NarrowDistances<u16, u32>>(spec, measuring);
    case ValueKind::narrow32:
      return make<NarrowDistances<u32, u32>>(spec, measuring);
    case ValueKind::real:
      return make<RealDistances>(spec, measuring);
    default:
      return make<WideDistances<i64>>(spec, measuring);
  }
}

}  // namespace kleene::cpu
