// The lattice operations on one machine word of lanes: 32 bits, two 16-bit values, or one value.
//
// A `gate` says what each lane may still accept: its bit, or the first value that is too high.
// `wanted` narrows that by what a slot already holds, and a `gain` is an offer cut down to that.
#pragma once

#include "backend/cuda/kernels/counts.cuh"

namespace kleene::device::lanes {

struct BitWords {
  using Word = u32;
  static constexpr u32 lanes = 32;
  static constexpr Word nothing = 0;

  static Word join(Word a, Word b) { return a | b; }
  static Word extend(Word word, UnitWeight) { return word; }
  static Word wanted(Word held, Word gate) { return gate & ~held; }
  static Word gain(Word offer, Word wanted) { return offer & wanted; }
  static Word without(Word word, u32 barred) { return word & ~barred; }
  static void merge(Word* cell, Word gain) { atomicOr(cell, gain); }
};

template <class Program, u32 value_bytes = sizeof(typename Program::Value)>
struct ValueWords {
  using Word = typename Program::Value;
  static constexpr u32 lanes = 1;
  static constexpr Word nothing = Program::unreached;

  static Word join(Word a, Word b) { return least(a, b); }
  static Word extend(Word word, typename Program::Weight weight) {
    return word == nothing ? nothing : Program::extend(word, weight);
  }
  static Word wanted(Word held, Word gate) { return least(held, gate); }
  static Word gain(Word offer, Word wanted) { return offer < wanted ? offer : nothing; }
  static Word without(Word word, u32 barred) { return barred & 1 ? nothing : word; }
  static void merge(Word* cell, Word gain) { atomic_min(cell, gain); }
  static Word lowest_lane(Word word) { return word; }
  static Word highest_lane(Word word) { return word; }
};

template <class Program>
struct ValueWords<Program, 2> {
  using Word = u32;
  static constexpr u32 lanes = 2;
  static constexpr Word nothing = ~0U;

  static Word join(Word a, Word b) { return __vminu2(a, b); }
  /// `Program::extend` on both halves: the sum cannot carry, and the maximum restores `unreached`.
  static Word extend(Word word, typename Program::Weight weight) {
    const u32 step = Program::extend(0, weight);
    return __vmaxu2(__vminu2(word, both(Program::ceiling - step)) + both(step), word);
  }
  static Word wanted(Word held, Word gate) { return __vminu2(held, gate); }
  static Word gain(Word offer, Word wanted) { return offer | __vcmpgeu2(offer, wanted); }
  static Word without(Word word, u32 barred) {
    return word | (barred & 1 ? 0xffffU : 0) | (barred & 2 ? 0xffff'0000U : 0);
  }
  static u16 lowest_lane(Word word) { return least(word & 0xffff, word >> 16); }
  static u16 highest_lane(Word word) { return greatest(word & 0xffff, word >> 16); }

 private:
  static Word both(u32 half) { return half * 0x1'0001; }
};

template <class V, bool bits = V::bits>
struct WordsOf : BitWords {};
template <class V>
struct WordsOf<V, false> : ValueWords<typename V::Program> {};

/// The sixteen bytes of a row that one thread looks after.
template <class V>
struct Part : Quad<typename WordsOf<V>::Word> {
  using Words = WordsOf<V>;
  using Word = typename Words::Word;
  static constexpr u32 words = 16 / sizeof(Word);
  static constexpr u32 lanes = words * Words::lanes;

  static Part nothing() { return {quad_of(Words::nothing)}; }

  bool is_nothing() const {
    bool nothing = true;
    for (const Word word : this->at) nothing &= word == Words::nothing;
    return nothing;
  }

  Part join(const Part& other) const { return zip(other, Words::join); }
  Part wanted(const Part& gate) const { return zip(gate, Words::wanted); }
  Part gain(const Part& wanted) const { return zip(wanted, Words::gain); }

  Part extend(typename V::Weight weight) const {
    return zip(*this, [&](Word word, Word) { return Words::extend(word, weight); });
  }

  /// `barred` is a filter row, in which this part starts at `first_lane`.
  Part without(const u32* barred, u32 first_lane) const {
    if constexpr (V::bits) {
      return zip(*reinterpret_cast<const Part*>(barred + first_lane / 32), Words::without);
    }
    Part part;
    for (u32 k = 0; k < words; ++k) {
      const u32 lane = first_lane + k * Words::lanes;
      part.at[k] = Words::without(this->at[k], barred[lane / 32] >> lane % 32);
    }
    return part;
  }

  void merge_into(Part* cell) const {
    if constexpr (Words::lanes != 2) {
      for (u32 k = 0; k < words; ++k) {
        if (this->at[k] != Words::nothing) Words::merge(&cell->at[k], this->at[k]);
      }
    } else {
      // There is no atomic minimum of halves. Both swaps are in flight at once.
      using Halves = Pack<unsigned long long, 2>;
      for (Part held = load_latest(cell); !gain(held).is_nothing();) {
        auto found = bits_as<Halves>(held);
        const auto expected = found;
        const auto merged = bits_as<Halves>(join(held));
        for (u32 k = 0; k < 2; ++k) {
          if (merged.at[k] != expected.at[k]) {
            found.at[k] =
                atomicCAS(reinterpret_cast<Halves*>(cell)->at + k, expected.at[k], merged.at[k]);
          }
        }
        if (found.at[0] == expected.at[0] && found.at[1] == expected.at[1]) return;
        held = bits_as<Part>(found);
      }
    }
  }

  typename V::Value lowest_lane() const {
    Word word = this->at[0];
    for (const Word other : this->at) word = Words::join(word, other);
    return Words::lowest_lane(word);
  }

  typename V::Value highest_lane() const {
    auto highest = Words::highest_lane(this->at[0]);
    for (const Word word : this->at) highest = greatest(highest, Words::highest_lane(word));
    return highest;
  }

 private:
  template <class Combine>
  Part zip(const Part& other, Combine combine) const {
    Part part;
    for (u32 k = 0; k < words; ++k) part.at[k] = combine(this->at[k], other.at[k]);
    return part;
  }
};

}  // namespace kleene::device::lanes
