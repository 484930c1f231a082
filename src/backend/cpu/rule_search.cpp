// A user's rules for one query. It is the search of distances, but that the push stages only which
// arcs it has taken, and the interpreter then works out what a whole block of them offers.
//
// With cells, each change puts a slot back to work. The kernel's leading states take turns to order
// that work, and a slot's key copies the one that leads. Each is seeded only when its turn comes,
// which leaves the fixed point as it is, so a turn costs what a search of that state alone would.
// Other numbers could change without end in this order: their slots are put off until the last
// turn, which has no lead.
#include <atomic>
#include <stdexcept>

#include "backend/cpu/value_search.hpp"
#include "language/rules/interpreter.hpp"
#include "language/rules/kernel.hpp"

namespace kleene::cpu {
namespace {

using rules::Interpreter;

template <bool real_keys>
struct Keys : rules::Keys {
  static constexpr bool real = real_keys;
};

/// A slot's words, each less its identity, so that an empty cell is all zeros whatever the joins.
class Cells {
 public:
  Cells(std::span<i64> words, const rules::Kernel& kernel)
      : words_(words.data()), joins_(kernel.joins) {}

  i64 word(u64 slot, u32 state) const {
    return peek(words_[slot * joins_.size() + state]) ^ identity_of(joins_[state]);
  }

  /// Whether this call changed it.
  bool join(u64 slot, u32 state, i64 offer, bool shared) const {
    const rules::CellJoin how = joins_[state];
    i64& place = words_[slot * joins_.size() + state];
    for (i64 held = peek(place);;) {
      const i64 joined = join_words(how, held ^ identity_of(how), offer) ^ identity_of(how);
      if (joined == held) return false;
      if (!shared) place = joined;
      if (!shared || std::atomic_ref(place).compare_exchange_weak(held, joined)) return true;
    }
  }

  /// Leaves `news[at]` not 0 where an offer would change its head. It has no branch, so that the
  /// cache misses overlap.
  void find_news(std::span<const Slot> heads, u32 state, const i64* offers, i64* news) const {
    const i64* words = words_ + state;
    const u64 stride = joins_.size();
    const auto scan = [&](auto differs) {
      for (u64 at = 0; at < heads.size(); ++at)
        news[at] |= differs(peek(words[heads[at] * stride]), offers[at]);
    };
    switch (joins_[state]) {
      case rules::CellJoin::min:
        return scan([](i64 held, i64 offer) -> i64 { return offer < (held ^ rules::no_key); });
      case rules::CellJoin::any:
        return scan([](i64 held, i64 offer) { return offer & ~held; });
      case rules::CellJoin::flat:
        return scan([](i64 held, i64 offer) {
          held ^= rules::no_key;
          return join_words(rules::CellJoin::flat, held, offer) ^ held;
        });
    }
  }

 private:
  i64* words_;
  std::span<const rules::CellJoin> joins_;
};

template <bool real>
class RuleSearch final : public ValueSearch<Keys<real>> {
  using Base = ValueSearch<Keys<real>>;
  using Base::frontier_;
  using Base::run_;
  using Base::values_;
  using Base::waiting_;

 public:
  RuleSearch(const SearchSpec& spec, bool measuring)
      : Base(spec, measuring),
        cell_words_(spec.rules.value_or(RuleSize{}).cell_words),
        words_(this->arena_.template filled<i64>(spec.slot_count * cell_words_)),
        put_off_(this->arena_, cell_words_ == 0 ? 0 : spec.slot_count, spec.queue_capacity),
        interpreters_(spec.threads) {}

  void read(std::span<const Slot> slots, u32 group, Readings& readings) const override {
    Base::read(slots, group, readings);
    if (cell_words_ != 0) std::fill_n(&readings.lanes[0].keys[0], readings.lanes[0].count, 0);
  }

  void read_cell(Slot slot, i64* words) const override {
    for (u32 state = 0; state < cell_words_; ++state) words[state] = cells().word(slot, state);
  }

 private:
  struct Program {
    struct Offer {
      /// The tail's key, or with cells the tail itself.
      i64 source;
      u64 arc;
    };
    struct Sender {
      i64 source;
      Offer operator()(AnyWeights /*weights*/, u64 arc) const { return {source, arc}; }
    };
    static constexpr bool weighted = true;

    RuleSearch& search;
    Interpreter& interpreter;
    typename Base::Program& keys;
    Worklist::Batch& put_off;

    Sender sender(Slot tail) const {
      return {search.cell_words_ == 0 ? peek(keys.values[tail]) : tail};
    }
    bool restrict(Offer& /*offer*/, u32 row, u32 /*place*/) const { return keys.lane.passes(row); }

    void receive(Slot* heads, const Offer* offers, u32 count) const {
      for (u32 first = 0; first < count; first += Interpreter::block) {
        const u32 size = std::min(count - first, Interpreter::block);
        search.interpret(interpreter, std::span(offers + first, size));
        if (search.cell_words_ == 0) {
          std::array<i64, Interpreter::block> offered;
          std::copy_n(interpreter.output(0), size, offered.data());
          keys.receive(heads + first, offered.data(), size);
        } else {
          keys.enlist(heads + first,
                      search.join_cells(interpreter, std::span(heads + first, size), put_off));
        }
      }
    }
  };

  const rules::Kernel& kernel() const { return *run_->job.rules.kernel; }
  Cells cells() const { return {words_, kernel()}; }

  void start() override {
    Base::start();
    for (auto& interpreter : interpreters_) interpreter.reset();
    turn_ = 0;
    open_turn();
  }

  void open_turn() {
    const std::vector<u32>& leads = kernel().leads;
    u64 withheld = 0;
    for (u32 later = turn_ + 1; later < leads.size(); ++later) withheld |= bit_of(leads[later]);
    urgent_ = has_lead() ? bit_of(leads[turn_]) : ~u64{0};
    for (u32 state = 0; state < cell_words_; ++state) {
      if (kernel().joins[state] != rules::CellJoin::min) urgent_ |= bit_of(state);
    }

    const Job& job = run_->job;
    for (u64 seed = job.seed_offsets[run_->first_query];
         seed < job.seed_offsets[run_->first_query + 1]; ++seed) {
      const i64* words = &job.rules.seed_words[seed * kernel().state_count()];
      for_each_bit(run_->graph.filter.index.start_states, [&](u32 start) {
        const Slot slot = run_->graph.slot_of(job.seeds[seed], start);
        if (cell_words_ == 0) {
          values_[slot] = words[0];
          return;
        }
        for (u32 state = 0; state < cell_words_; ++state) {
          if ((withheld & bit_of(state)) == 0 && cells().join(slot, state, words[state], false))
            waiting_.add(slot);
        }
        copy_lead(slot);
      });
    }
  }

  bool has_lead() const { return turn_ < kernel().leads.size(); }

  /// Threads may leave a stale key, which can only delay its slot.
  void copy_lead(Slot slot) const {
    const i64 key =
        has_lead() ? std::min(cells().word(slot, kernel().leads[turn_]), rules::Keys::ceiling) : 0;
    std::atomic_ref(values_[slot]).store(key, std::memory_order_relaxed);
  }

  bool advance() override {
    while (has_lead() && this->idle()) next_turn();
    if (!has_lead()) return Base::advance();
    ++this->free_rounds_;
    frontier_.clear(this->team_);
    this->select_window();
    return true;
  }

  void next_turn() {
    ++turn_;
    open_turn();
    if (has_lead()) return;
    this->top_ = rules::no_key;
    frontier_.clear(this->team_);
    put_off_.drain(frontier_);
    frontier_.for_chunks({}, [&](std::span<const Slot> slots, unsigned) {
      for (const Slot slot : slots) waiting_.add(slot);
    });
  }

  Interpreter& interpreter_of(unsigned worker) {
    if (!interpreters_[worker]) {
      interpreters_[worker] = std::make_unique<Interpreter>(kernel().code);
      const u64 first = u64{run_->first_query} * kernel().query_words;
      for (u32 word = 0; word < kernel().query_words; ++word) {
        interpreters_[worker]->set_input(kernel().query_input(word),
                                         run_->job.rules.query_words[first + word]);
      }
    }
    return *interpreters_[worker];
  }

  void interpret(Interpreter& interpreter, std::span<const typename Program::Offer> offers) const {
    const rules::Kernel& rules = kernel();
    const Side out = run_->graph.out;
    const auto load = [&](u32 input, auto word_of) {
      if (i64* words = interpreter.input(input)) std::ranges::transform(offers, words, word_of);
    };
    if (cell_words_ == 0) load(0, [](auto offer) { return offer.source; });
    for (u32 state = 0; state < cell_words_; ++state) {
      load(state, [state, held = cells()](auto offer) { return held.word(offer.source, state); });
    }
    if (!rules.in_table && rules.edge_words != 0) {
      load(rules.edge_input(0),
           [weights = out.weights](auto offer) { return weights.integer(offer.arc); });
    }
    for (u32 word = 0; rules.in_table && word < rules.edge_words; ++word) {
      load(rules.edge_input(word), [&](auto offer) {
        return rules.table[rules::table_row(out.weights.integer(offer.arc), out.code(offer.arc),
                                            rules.two_way) *
                               rules.edge_words +
                           word];
      });
    }
    interpreter.run(static_cast<u32>(offers.size()));
    i64 faults = 0;
    for (const i64 fault : std::span(interpreter.output(rules.state_count() + 1), offers.size()))
      faults |= fault;
    if (faults != 0) std::atomic_ref(run_->job.rules.faults[run_->first_query]) = 1;
  }

  /// Keeps the heads that it reached or changed, but for those that it puts off, and returns their
  /// number.
  u32 join_cells(const Interpreter& interpreter, std::span<Slot> heads, Worklist::Batch& put_off) {
    const Cells held = cells();
    std::array<i64, Interpreter::block> news;
    // Only an offer of nothing can reach a slot without changing its cell.
    std::copy_n(interpreter.output(cell_words_), heads.size(), news.data());
    for (u32 state = 0; state < cell_words_; ++state) {
      const i64* offers = interpreter.output(state);
      const i64 nothing = identity_of(kernel().joins[state]);
      for (u64 at = 0; at < heads.size(); ++at) news[at] &= i64{offers[at] == nothing};
    }
    for (u32 state = 0; state < cell_words_; ++state)
      held.find_news(heads, state, interpreter.output(state), news.data());
    std::array<u32, Interpreter::block> places;
    u32 count = 0;
    for (u32 at = 0; at < heads.size(); ++at) {
      places[count] = at;
      count += news[at] != 0 ? 1 : 0;
    }

    u32 kept = 0;
    for (const u32 at : std::span(places).first(count)) {
      const Slot head = heads[at];
      u64 changed = 0;
      for (u32 state = 0; state < cell_words_; ++state)
        changed |= u64{held.join(head, state, interpreter.output(state)[at], this->shared_)}
                   << state;
      if (changed == 0 && peek(values_[head]) != rules::no_key) continue;
      copy_lead(head);
      if (changed == 0 || (changed & urgent_) != 0) {
        heads[kept++] = head;
      } else {
        put_off_.add(&head, 1, put_off, this->shared_);
      }
    }
    return kept;
  }

  void prepare(Topology topology) override {
    // Threads can have their own copies of the keys, but not of the cells.
    if (cell_words_ == 0) Base::prepare(topology);
  }

  void push(std::span<const Slot> tails, RowPart part, unsigned worker) override {
    Interpreter& interpreter = interpreter_of(worker);
    vectorised([&] {
      typename Base::Program keys{*this, worker};
      Worklist::Batch put_off;
      Program program{*this, interpreter, keys, put_off};
      Push(program, run_->graph)(tails, part);
      waiting_.flush(keys.added, keys.shared);
      put_off_.flush(put_off, this->shared_);
    });
  }

  void pull(std::span<const Slot> /*heads*/, const u64* /*active*/, unsigned /*worker*/) override {
    throw std::logic_error("the plan lets interpreted rules pull");
  }

  void forget(std::span<const Slot> slots) override {
    Base::forget(slots);
    for (const Slot slot : slots)
      std::ranges::fill(words_.subspan(u64{slot} * cell_words_, cell_words_), 0);
  }

  void forget_all() override {
    Base::forget_all();
    fill<i64>(this->team_, words_, 0);
  }

  u32 cell_words_;
  std::span<i64> words_;
  Worklist put_off_;
  /// The place of the state that leads, among the kernel's.
  u32 turn_ = 0;
  /// The states whose changes are passed on in this turn.
  u64 urgent_ = 0;
  /// One for each thread, made when it first has work.
  std::vector<std::unique_ptr<Interpreter>> interpreters_;
};

}  // namespace

std::unique_ptr<Search> make_rule_search(const SearchSpec& spec, bool measuring) {
  if (spec.values == ValueKind::real) return std::make_unique<RuleSearch<true>>(spec, measuring);
  return std::make_unique<RuleSearch<false>>(spec, measuring);
}

}  // namespace kleene::cpu
