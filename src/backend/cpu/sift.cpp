#include "backend/cpu/sift.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <array>

#include "core/vector_isa.hpp"

namespace kleene::cpu {
namespace {

/// How far a sift has got.
struct Progress {
  u32 read = 0;
  u32 kept = 0;
};

/// Tests a stretch before it moves any of it, so that no load waits to learn where a store goes.
template <class Test, class Move>
u32 sift(Progress from, u32 count, const Test& test, const Move& move) {
  constexpr u32 stretch = 256;
  std::array<bool, stretch> keep;
  for (; from.read < count; from.read += stretch) {
    const u32 size = std::min(stretch, count - from.read);
    for (u32 at = 0; at < size; ++at) keep[at] = test(from.read + at);
    for (u32 at = 0; at < size; ++at) {
      move(from.read + at, from.kept);
      from.kept += keep[at] ? 1 : 0;
    }
  }
  return from.kept;
}

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics): packing has no portable spelling.

/// For each mask of eight lanes, the lanes that it has, one in each byte.
constexpr auto packings = [] {
  std::array<u64, 256> all{};
  for (u32 mask = 0; mask < all.size(); ++mask) {
    for (u32 lane = 8; lane-- > 0;) {
      if ((mask >> lane & 1) != 0) all[mask] = all[mask] << 8 | lane;
    }
  }
  return all;
}();

[[gnu::target("avx2")]] __m256i load(const void* items) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(items));
}

/// Eight plain loads are twice as quick as the gather instruction.
template <class Item>
[[gnu::target("avx2")]] __m256i gather(const Slot* slots, const Item& item_of) {
  const auto item = [&](u32 lane) { return static_cast<int>(item_of(slots[lane])); };
  return _mm256_setr_epi32(item(0), item(1), item(2), item(3), item(4), item(5), item(6), item(7));
}

[[gnu::target("avx2")]] __m256i repeat(u32 item) {
  return _mm256_set1_epi32(static_cast<int>(item));
}

[[gnu::target("avx2")]] u32 top_bits(__m256i items) {
  return _mm256_movemask_ps(_mm256_castsi256_ps(items));
}

[[gnu::target("avx2")]] __m256i at_most(__m256i left, __m256i right) {
  return _mm256_cmpeq_epi32(_mm256_min_epu32(left, right), left);
}

[[gnu::target("avx2")]] void pack(u32* to, __m256i items, u32 mask) {
  const __m256i lanes =
      _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(&packings[mask])));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_permutevar8x32_epi32(items, lanes));
}

[[gnu::target("avx2,popcnt")]] Progress keep_unseen_in_vectors(const u64* seen, Slot* heads,
                                                               u32 count) {
  using Half [[gnu::may_alias]] = u32;
  const auto* halves = reinterpret_cast<const Half*>(seen);
  Progress done;
  for (; done.read + 8 <= count; done.read += 8) {
    const __m256i slots = load(heads + done.read);
    const __m256i words = gather(heads + done.read, [&](Slot slot) {
      return __atomic_load_n(halves + slot / 32, __ATOMIC_RELAXED);
    });
    const u32 mask =
        top_bits(_mm256_sllv_epi32(words, _mm256_andnot_si256(slots, repeat(31)))) ^ 255;
    pack(heads + done.kept, slots, mask);
    done.kept += std::popcount(mask);
  }
  return done;
}

[[gnu::target("avx2,popcnt")]] Progress keep_better_in_vectors(const u32* values, u32 barrier,
                                                               Slot* heads, u32* offers,
                                                               u32 count) {
  Progress done;
  for (; done.read + 8 <= count; done.read += 8) {
    const __m256i slots = load(heads + done.read);
    const __m256i offered = load(offers + done.read);
    const __m256i held = gather(heads + done.read, [&](Slot slot) { return peek(values[slot]); });
    const u32 mask = top_bits(at_most(_mm256_min_epu32(held, repeat(barrier)), offered)) ^ 255;
    pack(heads + done.kept, slots, mask);
    pack(offers + done.kept, offered, mask);
    done.kept += std::popcount(mask);
  }
  return done;
}

/// Wide values have no cheap packing, but few offers are better.
[[gnu::target("avx2,bmi")]] Progress keep_better_in_vectors(const i64* values, i64 barrier,
                                                            Slot* heads, i64* offers, u32 count) {
  const __m256i barriers = _mm256_set1_epi64x(barrier);
  Progress done;
  while (done.read + 4 <= count) {
    const u32 first = done.read;
    u64 better = 0;
    for (; done.read + 4 <= std::min(first + 64, count); done.read += 4) {
      const auto item = [&](u32 lane) { return peek(values[heads[done.read + lane]]); };
      const __m256i held = _mm256_setr_epi64x(item(0), item(1), item(2), item(3));
      const __m256i offered = load(offers + done.read);
      const __m256i below =
          _mm256_cmpgt_epi64(held, offered) & _mm256_cmpgt_epi64(barriers, offered);
      better |= static_cast<u64>(_mm256_movemask_pd(_mm256_castsi256_pd(below)))
                << (done.read - first);
    }
    for_each_bit(better, [&](u32 bit) {
      heads[done.kept] = heads[first + bit];
      offers[done.kept++] = offers[first + bit];
    });
  }
  return done;
}

// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace

u32 keep_unseen(const u64* seen, Slot* heads, u32 count) {
  Progress done;
#ifdef __x86_64__
  if (has_avx2) done = keep_unseen_in_vectors(seen, heads, count);
#endif
  return sift(
      done, count, [&](u32 at) { return test_bit(seen, heads[at]) == 0; },
      [&](u32 at, u32 to) { heads[to] = heads[at]; });
}

template <class Value>
u32 keep_better(const Value* values, Value barrier, Slot* heads, Value* offers, u32 count) {
  Progress done;
#ifdef __x86_64__
  if (has_avx2) done = keep_better_in_vectors(values, barrier, heads, offers, count);
#endif
  const auto better = [&](u32 at) {
    return offers[at] < std::min(peek(values[heads[at]]), barrier);
  };
  return sift(done, count, better, [&](u32 at, u32 to) {
    heads[to] = heads[at];
    offers[to] = offers[at];
  });
}

template u32 keep_better(const u32*, u32, Slot*, u32*, u32);
template u32 keep_better(const i64*, i64, Slot*, i64*, u32);

}  // namespace kleene::cpu
