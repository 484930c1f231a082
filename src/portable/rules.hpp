// What compiled rules are made of. The CPU's interpreter and the generated CUDA call these same
// functions, so their arithmetic cannot differ.
//
// Every value is a 64-bit word, and every operation is total. Where one has no exact result, a
// separate test says so, and the compiler turns that into a fault.
#pragma once

#include "portable/programs.hpp"
#include "portable/tally.hpp"

namespace kleene::rules {

/// A state without a value, and a flat state with more than one.
inline constexpr i64 no_key = 0x7fff'ffff'ffff'ffff;
inline constexpr i64 top_key = lowest_key;

/// How stored words are joined. A `max` or an `and` state is stored with its bits inverted.
enum class CellJoin : u8 { min, any, flat };

constexpr i64 identity_of(CellJoin join) { return join == CellJoin::any ? 0 : no_key; }

constexpr i64 join_words(CellJoin join, i64 a, i64 b) {
  if (join == CellJoin::any) return a | b;
  if (join == CellJoin::min || a == b || a == no_key || b == no_key) return a < b ? a : b;
  return top_key;
}

/// What a search holds for each slot: the stored word of a lone `min` or `max` state. With other
/// states, which lie in a cell beside it, the key only says that the slot was reached.
struct Keys {
  using Value = i64;
  static constexpr Value unreached = no_key;
  static constexpr Value ceiling = no_key - 1;
};

template <class Program>
inline constexpr bool is_rules = __is_base_of(Keys, Program);

/// The row of a kernel's table that holds the words of an arc.
constexpr u64 table_row(i64 weight, u32 code, bool two_way) {
  return two_way ? 2 * weight + code % 2 : weight;
}

inline double real(i64 word) { return bits_as<double>(word); }
inline i64 word_of(double real) { return bits_as<i64>(real); }

constexpr u64 magnitude(i64 word) { return word < 0 ? 0 - static_cast<u64>(word) : word; }
constexpr bool is_finite(i64 word) { return (word & no_key) < RealDistances::unreached; }
constexpr bool is_nan(i64 word) { return (word & no_key) > RealDistances::unreached; }
constexpr bool can_divide(i64 a, i64 b) { return b != 0 && (b != -1 || a != lowest_key); }
inline bool fits_integer(i64 word) { return real(word) >= -0x1p63 && real(word) < 0x1p63; }

inline bool product_overflows(i64 a, i64 b) {
#ifdef __CUDA_ARCH__
  return __mul64hi(a, b) != static_cast<i64>(static_cast<u64>(a) * b) >> 63;
#else
  i64 product = 0;
  return __builtin_mul_overflow(a, b, &product);
#endif
}

inline int count_bits(u64 bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return __builtin_popcountl(bits);
#endif
}

// Each operation: its name, how many of `a`, `b` and `c` it reads, and its result. A truth is 0 or
// 1. The tests for overflow take the result first, then the operands.
// clang-format off
#define KLEENE_RULE_OPERATIONS(X)                                                       \
  X(add,                 2, static_cast<u64>(a) + b)                                    \
  X(subtract,            2, static_cast<u64>(a) - b)                                    \
  X(multiply,            2, static_cast<u64>(a) * b)                                    \
  X(divide,              2, can_divide(a, b) ? a / b : 0)                               \
  X(remainder,           2, can_divide(a, b) ? a % b : 0)                               \
  X(min,                 2, a < b ? a : b)                                              \
  X(max,                 2, a < b ? b : a)                                              \
  X(abs,                 1, magnitude(a))                                               \
  X(less,                2, a < b)                                                      \
  X(at_most,             2, a <= b)                                                     \
  X(equal,               2, a == b)                                                     \
  X(add_overflows,       3, ((a ^ b) & (a ^ c)) < 0)                                    \
  X(subtract_overflows,  3, ((a ^ b) & (b ^ c)) < 0)                                    \
  X(multiply_overflows,  2, product_overflows(a, b))                                    \
  X(divide_fails,        2, !can_divide(a, b))                                          \
  X(add_real,            2, word_of(real(a) + real(b)))                                 \
  X(subtract_real,       2, word_of(real(a) - real(b)))                                 \
  X(multiply_real,       2, word_of(real(a) * real(b)))                                 \
  X(divide_real,         2, word_of(real(a) / real(b)))                                 \
  X(min_real,            2, real(a) < real(b) ? a : b)                                  \
  X(max_real,            2, real(a) < real(b) ? b : a)                                  \
  X(less_real,           2, real(a) < real(b))                                          \
  X(at_most_real,        2, real(a) <= real(b))                                         \
  X(equal_real,          2, real(a) == real(b))                                         \
  X(real_overflows,      3, is_nan(a) | (!is_finite(a) & is_finite(b) & is_finite(c)))  \
  X(to_real,             1, word_of(static_cast<double>(a)))                            \
  X(to_integer,          1, fits_integer(a) ? static_cast<i64>(real(a)) : 0)            \
  X(to_integer_fails,    1, !fits_integer(a))                                           \
  X(order_real,          1, flip_negative(a))                                           \
  X(bit_and,             2, a & b)                                                      \
  X(bit_or,              2, a | b)                                                      \
  X(bit_xor,             2, a ^ b)                                                      \
  X(shift_left,          2, static_cast<u64>(a) << (b & 63))                            \
  X(shift_right,         2, static_cast<u64>(a) >> (b & 63))                            \
  X(shift_fails,         1, static_cast<u64>(a) > 63)                                   \
  X(count,               1, count_bits(a))                                              \
  X(both,                2, a & b)                                                      \
  X(either,              2, a | b)                                                      \
  X(negation,            1, a ^ 1)                                                      \
  X(select,              3, a != 0 ? b : c)                                             \
  X(join_flat,           2, join_words(CellJoin::flat, a, b))
// clang-format on

namespace op {
#define KLEENE_DEFINE(name, arity, result)                                         \
  inline i64 name(i64 a, [[maybe_unused]] i64 b = 0, [[maybe_unused]] i64 c = 0) { \
    return static_cast<i64>(result);                                               \
  }
KLEENE_RULE_OPERATIONS(KLEENE_DEFINE)
#undef KLEENE_DEFINE
}  // namespace op

}  // namespace kleene::rules
