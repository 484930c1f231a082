// A user's rules for one query. It is the search of distances, but that the push stages only which
// arcs it has taken, and the interpreter then works out what a whole block of them offers.
//
// With cells, a slot's key is 0 once it is reached, and each change puts the slot back to work.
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

  void prefetch(u64 slot) const { fetch_soon(words_ + slot * joins_.size()); }

 private:
  i64* words_;
  std::span<const rules::CellJoin> joins_;
};

template <bool real>
class RuleSearch final : public ValueSearch<Keys<real>> {
  using Base = ValueSearch<Keys<real>>;
  using Base::run_;
  using Base::values_;

 public:
  RuleSearch(const SearchSpec& spec, bool measuring)
      : Base(spec, measuring),
        cell_words_(spec.rules.value_or(RuleSize{}).cell_words),
        words_(this->arena_.template filled<i64>(spec.slot_count * cell_words_)),
        interpreters_(spec.threads) {}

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
                      search.join_cells(interpreter, std::span(heads + first, size)));
        }
      }
    }
  };

  const rules::Kernel& kernel() const { return *run_->job.rules.kernel; }
  Cells cells() const { return {words_, kernel()}; }

  void start() override {
    Base::start();
    for (auto& interpreter : interpreters_) interpreter.reset();
    const Job& job = run_->job;
    for (u64 seed = job.seed_offsets[run_->first_query];
         seed < job.seed_offsets[run_->first_query + 1]; ++seed) {
      const i64* words = &job.rules.seed_words[seed * kernel().state_count()];
      for_each_bit(run_->graph.filter.index.start_states, [&](u32 start) {
        const Slot slot = run_->graph.slot_of(job.seeds[seed], start);
        if (cell_words_ == 0) values_[slot] = words[0];
        for (u32 state = 0; state < cell_words_; ++state)
          cells().join(slot, state, words[state], false);
      });
    }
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
    if (!rules.in_table && rules.edge_words != 0)
      load(rules.edge_input(0), [&](auto offer) { return out.weights.integer(offer.arc); });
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

  /// Keeps the heads that it reached or changed, and returns their number.
  u32 join_cells(const Interpreter& interpreter, std::span<Slot> heads) const {
    const Cells held = cells();
    const i64* fired = interpreter.output(cell_words_);
    for (const Slot head : heads) held.prefetch(head);
    u32 kept = 0;
    for (u32 at = 0; at < heads.size(); ++at) {
      if (fired[at] == 0) continue;
      const Slot head = heads[at];
      bool changed = false;
      bool empty = true;
      for (u32 state = 0; state < cell_words_; ++state) {
        const i64 offer = interpreter.output(state)[at];
        changed |= held.join(head, state, offer, this->shared_);
        empty &= offer == identity_of(kernel().joins[state]);
      }
      // Only an offer of nothing can reach a slot without changing its cell.
      if (!changed && !(empty && peek(values_[head]) != 0)) continue;
      std::atomic_ref(values_[head]).store(0, std::memory_order_relaxed);
      heads[kept++] = head;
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
      Program program{*this, interpreter, keys};
      Push(program, run_->graph)(tails, part);
      this->waiting_.flush(keys.added, keys.shared);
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
  /// One for each thread, made when it first has work.
  std::vector<std::unique_ptr<Interpreter>> interpreters_;
};

}  // namespace

std::unique_ptr<Search> make_rule_search(const SearchSpec& spec, bool measuring) {
  if (spec.values == ValueKind::real) return std::make_unique<RuleSearch<true>>(spec, measuring);
  return std::make_unique<RuleSearch<false>>(spec, measuring);
}

}  // namespace kleene::cpu
