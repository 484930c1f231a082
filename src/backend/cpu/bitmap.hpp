#pragma once

#include <bit>

#include "backend/cpu/team.hpp"

namespace kleene::cpu {

/// A node in one state of the pattern: see `Product`. Without a pattern, just the node.
using Slot = u32;

constexpr u64 words_for(u64 bits) { return (bits + 63) / 64; }
constexpr u64 bit_of(u64 index) { return u64{1} << (index % 64); }
constexpr u64 low_bits(u64 count) { return count >= 64 ? ~u64{0} : bit_of(count) - 1; }

/// 1 or 0, so that loops can add it up instead of branching on it.
inline u32 test_bit(const u64* bits, u32 index) {
  return peek(bits[index / 64]) >> (index % 64) & 1;
}

template <class Visit>
void for_each_bit(u64 word, const Visit& visit) {
  for (; word != 0; word &= word - 1) visit(static_cast<u32>(std::countr_zero(word)));
}

/// Appends the slots of word `number` of a bitmap, and returns the new end.
inline Slot* list_bits(u64 word, u64 number, Slot* out) {
  for_each_bit(word, [&](u32 bit) { *out++ = static_cast<Slot>(number * 64 + bit); });
  return out;
}

/// Sets the bit of each slot, and keeps in `slots` those that this call set. Returns their number.
inline u32 claim_bits(u64* bits, Slot* slots, u32 count, bool shared) {
  u32 kept = 0;
  for (u32 at = 0; at < count; ++at) {
    const Slot slot = slots[at];
    u64 old = peek(bits[slot / 64]);
    if (!shared) {
      bits[slot / 64] = old | bit_of(slot);
    } else if ((old & bit_of(slot)) == 0) {
      old = __atomic_fetch_or(&bits[slot / 64], bit_of(slot), __ATOMIC_RELAXED);
    }
    slots[kept] = slot;
    kept += ~old >> (slot % 64) & 1;
  }
  return kept;
}

}  // namespace kleene::cpu
