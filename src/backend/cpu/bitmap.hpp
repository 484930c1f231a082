#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "backend/cpu/team.hpp"

namespace kleene::cpu {

/// A node in one state of the pattern: see `Product`. Without a pattern, just the node.
using Slot = u32;

constexpr u64 words_for(u64 bits) { return (bits + 63) / 64; }
constexpr u64 bit_of(u64 index) { return u64{1} << (index % 64); }
constexpr u64 low_bits(u64 count) { return count >= 64 ? ~u64{0} : bit_of(count) - 1; }

/// The compiler takes a prefetch to have no effect, and would drop calls that do nothing else.
inline void fetch_soon(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

/// 1 or 0, so that loops can add it up instead of branching on it.
inline u32 test_bit(const u64* bits, u32 index) {
  return peek(bits[index / 64]) >> (index % 64) & 1;
}

/// The lowest that is set, or the number of bits.
inline u64 first_bit(std::span<const u64> bits) {
  const auto word = std::ranges::find_if(bits, [](u64 some) { return some != 0; });
  return (word - bits.begin()) * 64 + (word == bits.end() ? 0 : std::countr_zero(*word));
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

/// Sets the bit of each slot, and lists those that this call set in `claimed`, which may be
/// `slots`. Returns their number.
inline u32 claim_bits(u64* bits, const Slot* slots, u32 count, Slot* claimed, bool shared) {
  u64 kept = 0;
  if (shared) {
    // An atomic waits alone for its cache line, so the lines are first fetched side by side.
    u64 open = 0;
    for (u32 at = 0; at < count; ++at) {
      claimed[open] = slots[at];
      open += 1 - test_bit(bits, slots[at]);
    }
    for (u64 at = 0; at < open; ++at) __builtin_prefetch(&bits[claimed[at] / 64], 1);
    for (u64 at = 0; at < open; ++at) {
      const Slot slot = claimed[at];
      const u64 old = __atomic_fetch_or(&bits[slot / 64], bit_of(slot), __ATOMIC_RELAXED);
      claimed[kept] = slot;
      kept += (old & bit_of(slot)) == 0 ? 1 : 0;
    }
    return static_cast<u32>(kept);
  }
  // Two loops, so that no load of a word waits to learn where the last slot was stored.
  std::array<u8, 256> fresh;
  for (u64 first = 0; first < count; first += fresh.size()) {
    const u64 size = std::min(fresh.size(), count - first);
#pragma GCC unroll 4
    for (u64 at = 0; at < size; ++at) {
      const Slot slot = slots[first + at];
      const u64 old = bits[slot / 64];
      bits[slot / 64] = old | bit_of(slot);
      fresh[at] = (old & bit_of(slot)) == 0 ? 1 : 0;
    }
#pragma GCC unroll 4
    for (u64 at = 0; at < size; ++at) {
      claimed[kept] = slots[first + at];
      kept += fresh[at];
    }
  }
  return static_cast<u32>(kept);
}

}  // namespace kleene::cpu
