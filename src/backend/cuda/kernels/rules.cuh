// How the operators run a program struct that was generated from a user's rules.
#pragma once

#include "backend/cuda/kernels/launch.cuh"

namespace kleene::device {

/// The word that each state is offered, then whether a rule fired, and whether one had a fault.
template <class V>
struct Transfer {
  using Program = typename V::Program;
  static constexpr u32 states = Program::cell_words != 0 ? Program::cell_words : 1;

  i64 words[states + 2];

  Transfer(const Launch<V>& launch, u32 query, const i64* source, typename V::Weight weight,
           u32 code) {
    const Parameters& p = launch.p;
    i64 word = 0;
    if constexpr (__is_same(typename V::Weight, double)) {
      word = bits_as<i64>(weight);
    } else {
      word = static_cast<i64>(weight);
    }
    const i64* edge =
        Program::in_table
            ? p.rules.table + rules::table_row(word, code, Program::two_way) * Program::edge_words
            : &word;
    Program::transfer(source, edge,
                      launch.rule_words(p.input.query_words) + u64{query} * Program::query_words,
                      words);
    // The host checks each fault that it hears of, which is slow, so those of barred labels stay
    // here.
    if (words[states + 1] != 0 &&
        !(V::restricted && launch.filter().bars(launch.filter().label_row(code), query))) {
      p.rules.faults[query] = 1;
    }
  }

  bool fired() const { return words[states] != 0; }
};

/// What a reached value offers along a real arc, for a built-in program or rules with a key.
template <class V>
typename V::Value extend(const Launch<V>& launch, u32 query, typename V::Value value,
                         typename V::Weight weight, u32 code) {
  if constexpr (V::rules) {
    return Transfer<V>(launch, query, &value, weight, code).words[0];
  } else {
    return V::Program::extend(value, weight);
  }
}

/// The states of rules that are no key. A slot's key then counts down each time that its cell
/// changes, and so stamps its queue entries as a value would.
template <class V>
class StateCells {
 public:
  using Program = typename V::Program;
  static constexpr u32 size = Program::cell_words;

  explicit StateCells(const Launch<V>& launch) : launch_(launch) {}

  void clear() const {
    i64* words = launch_.cell(0);
    for (u64 at = V::Team::thread(); at < u64{launch_.p.slot_count} * size;
         at += V::Team::threads()) {
      words[at] = rules::identity_of(join_of(at % size));
    }
  }

  /// After reading the slot's key: the cell then holds every change that the key has counted.
  void load(u32 slot, i64* words) const {
    __threadfence();
    for (u32 state = 0; state < size; ++state) words[state] = __ldcg(launch_.cell(slot) + state);
  }

  /// Returns the slot's new key, or `unreached` if it was reached already and has not changed.
  i64 join(u32 slot, const i64* offers) const {
    i64* key = launch_.template memory<i64>(launch_.p.workspace.values) + slot;
    bool changed = false;
    bool empty = true;
#pragma unroll
    for (u32 state = 0; state < size; ++state) {
      changed |= join_word(join_of(state), launch_.cell(slot) + state, offers[state]);
      empty &= offers[state] == rules::identity_of(join_of(state));
    }
    if (!changed && !(empty && *key == Program::unreached)) return Program::unreached;
    __threadfence();
    return static_cast<i64>(atomicAdd(reinterpret_cast<unsigned long long*>(key), ~0ULL)) - 1;
  }

 private:
  static constexpr rules::CellJoin join_of(u32 state) {
    if (Program::any_states >> state & 1) return rules::CellJoin::any;
    return Program::flat_states >> state & 1 ? rules::CellJoin::flat : rules::CellJoin::min;
  }

  /// The first load may be stale, and then holds too little, so no change is missed.
  static bool join_word(rules::CellJoin join, i64* word, i64 offer) {
    auto* bits = reinterpret_cast<unsigned long long*>(word);
    for (i64 held = *word; rules::join_words(join, held, offer) != held;) {
      if (join == rules::CellJoin::min) return offer < atomic_min(word, offer);
      if (join == rules::CellJoin::any)
        return (offer & ~static_cast<i64>(atomicOr(bits, offer))) != 0;
      const i64 found = atomicCAS(bits, held, rules::join_words(join, held, offer));
      if (found == held) return true;
      held = found;
    }
    return false;
  }

  const Launch<V>& launch_;
};

}  // namespace kleene::device
