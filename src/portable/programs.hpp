// The built-in programs. A value is an integer key and the join is its minimum, which every device
// can do atomically. `extend` is the transfer along an edge, and is monotone in the value.
#pragma once

#include "portable/types.hpp"

namespace kleene {

/// The weight of every edge where weights are absent or ignored.
struct UnitWeight {
  constexpr operator u32() const { return 1; }  // NOLINT(google-explicit-constructor)
};

/// Integer weights lie strictly inside plus and minus this, so one addition cannot wrap.
inline constexpr i64 integer_weight_bound = i64{1} << 62;
/// Finite float weights lie inside plus and minus this, so no sum of them overflows.
inline constexpr double real_weight_bound = 1e289;

/// Maps doubles to integers of the same order. It is its own inverse on the bits.
constexpr i64 flip_negative(i64 bits) { return bits < 0 ? bits ^ 0x7fff'ffff'ffff'ffff : bits; }
inline i64 key_of_real(double real) { return flip_negative(bits_as<i64>(real)); }
inline double real_of_key(i64 key) { return bits_as<double>(flip_negative(key)); }

/// Hops and distances in `u16` or `u32`, for weights that are not negative. Sums stick at
/// `ceiling`; an answer that reports it is solved again with wider values.
template <class V, class W>
struct NarrowDistances {
  using Value = V;
  using Weight = W;
  static constexpr bool real = false;
  static constexpr Value unreached = static_cast<Value>(~0U);
  static constexpr Value ceiling = unreached - 1;

  static Value extend(Value value, Weight weight) {
    const u32 room = ceiling - value;
    const u32 step = weight;
    return static_cast<Value>(value + (step < room ? step : room));
  }
};

/// Exact 64-bit distances. Sums stick at plus or minus `ceiling`, which is then an error.
template <class W>
struct WideDistances {
  using Value = i64;
  using Weight = W;
  static constexpr bool real = false;
  static constexpr Value unreached = 0x7fff'ffff'ffff'ffff;
  static constexpr Value ceiling = integer_weight_bound;

  static Value extend(Value value, Weight weight) {
    const i64 sum = value + static_cast<i64>(weight);
    if (sum > ceiling) return ceiling;
    return sum < -ceiling ? -ceiling : sum;
  }
};

/// Float64 distances, held as `key_of_real`. An infinite weight gives `unreached`: it is no edge.
struct RealDistances {
  using Value = i64;
  using Weight = double;
  static constexpr bool real = true;
  static constexpr Value unreached = 0x7ff0'0000'0000'0000;
  static constexpr Value ceiling = unreached - 1;

  static Value extend(Value value, Weight weight) {
    return key_of_real(real_of_key(value) + weight);
  }
};

}  // namespace kleene
