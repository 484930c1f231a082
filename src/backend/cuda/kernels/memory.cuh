// Wide loads, bitmaps, and atomics under the project's own integer names.
#pragma once

#include "portable/types.hpp"

namespace kleene::device {

/// Items that move in one instruction.
template <class T, u32 count>
struct alignas(sizeof(T) * count < 16 ? sizeof(T) * count : 16) Pack {
  T at[count];

  /// Indexing by a variable would move the whole pack from registers to memory, and so would a
  /// choice between references.
  T pick(u32 index) const {
    T item = at[0];
#pragma unroll
    for (u32 k = 1; k < count; ++k) {
      const T other = at[k];
      if (index == k) item = other;
    }
    return item;
  }
};

/// Sixteen bytes, the widest access that a thread has.
template <class T>
using Quad = Pack<T, 16 / sizeof(T)>;

template <class T>
Quad<T> quad_of(T value) {
  Quad<T> quad;
  for (T& item : quad.at) item = value;
  return quad;
}

/// Whether what a load brings in is worth a place in the caches.
enum class Reuse { likely, unlikely };

/// For memory that no kernel writes.
template <Reuse reuse, class T, u32 count>
Pack<T, count> load_constant(const Pack<T, count>* pack) {
  using Loaded = Pack<T, count>;
  const auto load = [](const auto* from) {
    return reuse == Reuse::likely ? __ldg(from) : __ldcs(from);
  };
  if constexpr (sizeof(Loaded) == 4) {
    return bits_as<Loaded>(load(reinterpret_cast<const u32*>(pack)));
  } else {
    Pack<uint4, sizeof(Loaded) / 16> quads;
    for (u32 i = 0; i < sizeof(Loaded) / 16; ++i)
      quads.at[i] = load(reinterpret_cast<const uint4*>(pack) + i);
    return bits_as<Loaded>(quads);
  }
}

/// From L2, where other blocks' atomics land.
template <class Wide>
Wide load_latest(const Wide* from) {
  return bits_as<Wide>(__ldcg(reinterpret_cast<const uint4*>(from)));
}

inline u32 bit_of(u32 index) { return 1U << (index % 32); }
inline bool test_bit(const u32* bitmap, u32 index) { return bitmap[index / 32] & bit_of(index); }
inline u32 set_bit(u32* bitmap, u32 index) { return atomicOr(bitmap + index / 32, bit_of(index)); }

inline u32 pop_lowest(u64& bits) {
  const u32 lowest = __ffsll(bits) - 1;
  bits &= bits - 1;
  return lowest;
}

/// The bits of `set` for whose position `condition` holds.
template <class Condition>
u32 keep_if(u32 set, Condition condition) {
  for (u32 rest = set; rest != 0; rest &= rest - 1) {
    if (!condition(__ffs(rest) - 1)) set &= ~(rest & -rest);
  }
  return set;
}

inline u32 atomic_min(u32* cell, u32 value) { return atomicMin(cell, value); }
inline i64 atomic_min(i64* cell, i64 value) {
  return atomicMin(reinterpret_cast<long long*>(cell), static_cast<long long>(value));
}
inline void atomic_max(i64* cell, i64 value) {
  atomicMax(reinterpret_cast<long long*>(cell), static_cast<long long>(value));
}
inline void atomic_max(u64* cell, u64 value) {
  atomicMax(reinterpret_cast<unsigned long long*>(cell), static_cast<unsigned long long>(value));
}
inline u64 atomic_add(void* cell, u64 amount) {
  return atomicAdd(static_cast<unsigned long long*>(cell), static_cast<unsigned long long>(amount));
}

template <class T>
constexpr T least(T a, T b) {
  return a < b ? a : b;
}
template <class T>
constexpr T greatest(T a, T b) {
  return a < b ? b : a;
}

}  // namespace kleene::device
