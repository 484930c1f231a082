// One query's totals, in a form that does not depend on the order of addition: sums are integers
// split into 32-bit limbs, so threads can add them in any order and get the same bits.
#pragma once

#include "portable/programs.hpp"
#include "portable/types.hpp"

namespace kleene {

inline constexpr i64 lowest_key = -0x7fff'ffff'ffff'ffff - 1;

/// The least power of two above `magnitude`, kept in a range where its inverse is finite too.
inline double real_scale(double magnitude) {
  const u64 exponent = (bits_as<u64>(magnitude) >> 52) + 1;
  return bits_as<double>((exponent < 128 ? u64{128} : exponent) << 52);
}

struct Tally {
  u64 reached = 0;
  /// The largest value, as a key.
  i64 max = lowest_key;
  /// The bits of the largest absolute value: of an integer, or of a double.
  u64 magnitude = 0;
  /// Integers sum to `limbs[1] * 2^32 + limbs[0]`. Floats sum to
  /// `(limbs[2] * 2^-31 + limbs[1] * 2^-62 + limbs[0] * 2^-93) * real_scale(magnitude)`.
  i64 limbs[3] = {};

  void add_integer(i64 value) {
    note(value, static_cast<u64>(value < 0 ? -value : value));
    limbs[0] += value & 0xffff'ffff;
    limbs[1] += value >> 32;
  }

  /// The first of two passes over float values: it finds the scale of the second.
  void note_real(i64 key) { note(key, bits_as<u64>(real_of_key(key)) << 1 >> 1); }

  /// The second pass. `inverse_scale` is `1 / real_scale(magnitude)` of the whole query.
  void add_real(i64 key, double inverse_scale) {
    // Rules may hold infinities, which have no scale and settle the sum by themselves.
    if (!(inverse_scale > 0)) return;
    double rest = real_of_key(key) * inverse_scale;
    for (int limb = 2; limb >= 0; --limb) {
      rest *= 0x1p31;
      const int whole = static_cast<int>(rest);
      limbs[limb] += whole;
      rest -= whole;
    }
  }

  void merge(const Tally& other) {
    reached += other.reached;
    if (other.max > max) max = other.max;
    if (other.magnitude > magnitude) magnitude = other.magnitude;
    for (int limb = 0; limb < 3; ++limb) limbs[limb] += other.limbs[limb];
  }

 private:
  void note(i64 key, u64 size) {
    ++reached;
    if (key > max) max = key;
    if (size > magnitude) magnitude = size;
  }
};

}  // namespace kleene
