// How the operators run a program struct that was generated from a user's rules.
#pragma once

#include "backend/cuda/kernels/launch.cuh"

namespace kleene::device {

template <class V>
const i64* rule_words(const Launch<V>& launch, u32 offset) {
  return reinterpret_cast<const i64*>(launch.input + offset);
}

/// A stored word for each state.
template <class V>
const i64* seed_words(const Launch<V>& launch, u32 seed) {
  return rule_words(launch, launch.p.rules.seed_words) + u64{seed} * V::Program::states;
}

template <class V>
typename V::Value seed_value(const Launch<V>& launch, u32 seed) {
  if constexpr (V::rules) return *seed_words(launch, seed);
  return 0;
}

/// Set while a team solves the query, if one of its rules has had a fault.
template <class V>
u8& fault_flag(const Launch<V>& launch, u32 query) {
  return launch.template memory<u8>(launch.p.workspace.faults)[query % max_value_lanes];
}

/// What the rules give along one arc.
template <class V>
struct Transfer {
  using Program = typename V::Program;

  /// The word that each state is offered, whether a rule fired, and whether one had a fault.
  i64 words[Program::states + 2];

  Transfer() = default;
  Transfer(const Launch<V>& launch, u32 query, const i64* source, typename V::Weight weight,
           u32 code) {
    const RuleParameters& p = launch.p.rules;
    i64 word = 0;
    if constexpr (sizeof(weight) == sizeof(word)) {
      word = bits_as<i64>(weight);
    } else {
      word = static_cast<u32>(weight);
    }
    const i64* edge = Program::in_table ? p.table + rules::table_row(word, code, Program::two_way) *
                                                        Program::edge_words
                                        : &word;
    Program::transfer(source, edge,
                      rule_words(launch, p.query_words) + u64{query} * Program::query_words, words);
    if (!Program::may_fault || words[Program::states + 1] == 0) return;
    // The host checks each fault that it hears of, which is slow, so a barred label reports none.
    if (!(V::restricted && launch.filter().bars_label(query, code))) fault_flag(launch, query) = 1;
  }

  bool fired() const { return words[Program::states] != 0; }
};

/// What a reached value offers along an arc, for a built-in program or rules with a key.
template <class V>
typename V::Value extend(const Launch<V>& launch, u32 query, typename V::Value value,
                         typename V::Weight weight, u32 code) {
  if constexpr (V::rules) {
    return Transfer<V>(launch, query, &value, weight, code).words[0];
  } else {
    return V::Program::extend(value, weight);
  }
}

/// What the answer holds for a converged value. Beside a cell, the key means nothing.
template <class V>
i64 reported_value(i64 value) {
  if constexpr (V::rules) return V::cells ? 0 : value ^ V::Program::inverted;
  return value;
}

/// The states of rules that are no key. A slot's key then counts down each time that its cell
/// changes, and so stamps its queue entries as a value would.
template <class V>
class StateCells {
 public:
  using Program = typename V::Program;
  static constexpr u32 size = Program::states;

  explicit StateCells(const Launch<V>& launch) : launch_(launch) {}

  void clear() const {
    i64* words = cell(0);
    for (u64 at = V::Team::thread(); at < u64{launch_.p.slot_count} * size;
         at += V::Team::threads()) {
      words[at] = rules::identity_of(join_of(at % size));
    }
  }

  void clear(u32 slot) const {
    for (u32 state = 0; state < size; ++state)
      cell(slot)[state] = rules::identity_of(join_of(state));
  }

  /// Past L1, which within a wave no barrier refreshes.
  void load(u32 slot, i64* words) const {
    for (u32 state = 0; state < size; ++state) words[state] = __ldcg(cell(slot) + state);
  }

  /// Returns the slot's new key, or `unreached` if it was reached already and has not changed.
  i64 join(u32 slot, const i64* offers) const {
    i64* key = launch_.template memory<i64>(launch_.p.workspace.values) + slot;
    bool changed = false;
    bool empty = true;
#pragma unroll
    for (u32 state = 0; state < size; ++state) {
      changed |= join_word(join_of(state), cell(slot) + state, offers[state]);
      empty &= offers[state] == rules::identity_of(join_of(state));
    }
    // Only an offer of nothing can reach a slot without changing its cell.
    if (!changed && !(empty && *key == Program::unreached)) return Program::unreached;
    // Only the entry with the last stamp is expanded, and it must find all changes before it.
    __threadfence();
    return static_cast<i64>(atomic_add(key, ~u64{0})) - 1;
  }

 private:
  i64* cell(u32 slot) const {
    return launch_.template memory<i64>(launch_.p.workspace.cells) + u64{slot} * size;
  }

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
