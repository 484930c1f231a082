#include "graph/symmetry.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <random>

#include "core/parallel.hpp"
#include "graph/columns.hpp"

namespace kleene {
namespace {

/// Most directed graphs give themselves away within a few arcs.
bool sample_has_twins(const Adjacency& arcs) {
  constexpr u64 samples = 32;
  constexpr u64 longest_row = 4096;
  const u64 arc_count = arcs.neighbours.size();
  for (u64 arc = 0; arc < arc_count; arc += arc_count / samples + 1) {
    const auto tail = std::ranges::upper_bound(arcs.offsets, arc) - arcs.offsets.begin() - 1;
    const u64 first = arcs.offsets[arcs.neighbours[arc]];
    const auto row = arcs.neighbours.subspan(first, arcs.offsets[arcs.neighbours[arc] + 1] - first);
    if (row.size() <= longest_row && std::ranges::find(row, tail) == row.end()) return false;
  }
  return true;
}

/// An arc that goes up adds the hash of its two ends, and one that goes down subtracts it.
template <class WeightBits>
bool hashes_cancel(const Adjacency& arcs, WeightBits weight_bits, unsigned threads) {
  static const u64 seed = u64{std::random_device()()} << 32 | std::random_device()();
  std::atomic<u64> low_total{0};
  std::atomic<u64> high_total{0};
  parallel_for(arcs.neighbours.size(), 1U << 16, threads, [&](u64 begin, u64 end) {
    u64 tail = std::ranges::upper_bound(arcs.offsets, begin) - arcs.offsets.begin() - 1;
    u64 low = 0;
    u64 high = 0;
    for (u64 arc = begin; arc < end; ++arc) {
      while (arcs.offsets[tail + 1] <= arc) ++tail;
      const u64 head = arcs.neighbours[arc];
      const std::array<u64, 2> key{std::min(tail, head) << 32 | std::max(tail, head),
                                   weight_bits(arc)};
      const u64 code = arcs.codes.empty() ? 0 : arcs.codes[arc];
      const XXH128_hash_t hash = XXH3_128bits_withSeed(key.data(), sizeof key, seed + code);
      const u64 sign = static_cast<u64>(tail < head) - static_cast<u64>(head < tail);
      low += sign * hash.low64;
      high += sign * hash.high64;
    }
    low_total += low;
    high_total += high;
  });
  return low_total == 0 && high_total == 0;
}

}  // namespace

bool equals_transpose(const Adjacency& arcs, unsigned threads) {
  if (!sample_has_twins(arcs)) return false;
  if (!has_weights(arcs))
    return hashes_cancel(
        arcs, [](u64) { return u64{0}; }, threads);
  bool equal = false;
  visit_weights(arcs.weights, [&]<class T>(const Array<const T>& weights) {
    const auto bits = [&](u64 arc) {
      if constexpr (std::is_floating_point_v<T>)
        return bits_as<u64>(weights[arc]);
      else
        return static_cast<u64>(weights[arc]);
    };
    equal = hashes_cancel(arcs, bits, threads);
  });
  return equal;
}

}  // namespace kleene
