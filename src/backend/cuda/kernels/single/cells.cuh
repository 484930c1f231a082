// The two ways to hold one query's values: a bit and a level for each slot, or a key to lower.
// An update is split into `attempt` and `succeeded`, so that several atomics are in flight at once.
#pragma once

#include "backend/cuda/kernels/single/state.cuh"

namespace kleene::device::single {

template <class V, bool bits = V::bits>
class Cells;

template <class V>
class Cells<V, true> {
 public:
  using Value = u32;

  explicit Cells(const Search<V>& search)
      : search_(search),
        seen_(search.seen_bitmap(search.round().seen_side)),
        level_(search.round().level) {}

  void enter_step(u32 step) { step_ = step; }

  static Entry<true> entry(u32 slot, Value) { return {slot}; }
  static bool is_current(Entry<true>, Value) { return true; }
  Value frontier_value(u32) const { return level_ + step_; }
  bool is_ready(Value) const { return true; }
  u32 ready_bits(u32, u32 bits, Value&) const { return bits; }
  bool within_limit(Value) const { return true; }

  bool could_improve(u32 slot, Value) const { return !test_bit(seen_, slot); }
  u32 attempt(u32 slot, Value) const { return set_bit(seen_, slot); }
  static bool succeeded(u32 before, u32 slot, Value) { return (before & bit_of(slot)) == 0; }

  /// Called once for each slot, by the thread that set its bit.
  void record(u32 slot, Value level) {
    if (search_.p.keep_levels) {
      search_.low_levels()[slot] = least(level, level_escape);
      if (level >= level_escape) search_.values()[slot] = level;
    }
    if (V::patterned && slot >= search_.p.stride) return;
    ++claims_.count;
    claims_.latest_step = step_;
    claims_.step_sum += step_;
  }

  /// Once converged. Without levels a reached slot reads as 0.
  Value final_value(u32 slot) const {
    if (!test_bit(seen_, slot)) return V::Program::unreached;
    const u32 level = search_.p.keep_levels ? search_.low_levels()[slot] : 0;
    return level < level_escape ? level : search_.values()[slot];
  }

  /// What a pull reads at the tail of an arc. Any slot seen but not in the frontier has no unseen
  /// neighbour left, so `seen` serves as the frontier.
  Value pulled_value(u32 slot) const {
    return test_bit(seen_, slot) ? level_ : V::Program::unreached;
  }
  bool is_settled(u32 slot) const { return test_bit(seen_, slot); }

  const Claims& claims() const { return claims_; }

 private:
  /// Levels are bytes, so that those of a shallow graph stay in L2. This one stands for a wide
  /// level.
  static constexpr u32 level_escape = 255;

  const Search<V>& search_;
  u32* seen_;

  u32 level_;
  u32 step_ = 0;
  Claims claims_ = {};
};

template <class V>
class Cells<V, false> {
 public:
  using Value = typename V::Value;

  explicit Cells(const Search<V>& search)
      : round_(search.round()), values_(search.values()), limit_(round_.limit) {}

  void enter_step(u32) {}

  static Entry<false> entry(u32 slot, Value value) { return {slot, stamp(value)}; }
  static bool is_current(Entry<false> entry, Value value) { return entry.stamp == stamp(value); }
  /// Past L1: within a wave no barrier refreshes it, and an old value would look like a stale
  /// entry.
  Value frontier_value(u32 slot) const { return __ldcg(values_ + slot); }
  bool is_ready(Value value) const { return value <= round_.window; }
  bool within_limit(Value value) const { return value <= limit_; }

  /// Those of a bitmap word's slots that lie in the window. Lowers `floor` to the least of the
  /// rest.
  u32 ready_bits(u32 word, u32 bits, Value& floor) const {
    constexpr u32 count = 16 / sizeof(Value);
    const auto* quads = reinterpret_cast<const Quad<Value>*>(values_ + u64{word} * 32);
    const Value window = round_.window;
    u32 ready = 0;
#pragma unroll 4
    for (u32 first = 0; first < 32; first += count) {
      Quad<Value> quad = {};
      if (bits >> first & ((1U << count) - 1)) quad = quads[first / count];
      for (u32 k = 0; k < count; ++k) {
        const u32 bit = bits & 1U << (first + k);
        if (quad.at[k] <= window) {
          ready |= bit;
        } else if (bit != 0) {
          floor = least(floor, quad.at[k]);
        }
      }
    }
    return ready;
  }

  /// L1 may hold a value from earlier in this round. That is too high, so no improvement is missed.
  bool could_improve(u32 slot, Value offer) const { return offer < values_[slot]; }
  Value attempt(u32 slot, Value offer) const { return atomic_min(values_ + slot, offer); }
  static bool succeeded(Value before, u32, Value offer) { return offer < before; }
  void record(u32, Value) {}

  Value final_value(u32 slot) const { return values_[slot]; }
  Value pulled_value(u32 slot) const { return values_[slot]; }
  bool is_settled(u32 slot) const { return values_[slot] <= round_.floor; }

  static Claims claims() { return {}; }

 private:
  static u32 stamp(Value value) { return static_cast<u32>(value ^ static_cast<u64>(value) >> 32); }

  const Round<Value>& round_;
  Value* values_;
  Value limit_;
};

}  // namespace kleene::device::single
