// Any order of work gives one fixed point only if keys are ordered as their values are, and every
// transfer is monotone.
#include "portable/programs.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/random.hpp"

namespace kleene::test {
namespace {

/// From 0 to `most`, sorted: both ends, and sizes of every order of magnitude from each.
template <class T>
std::vector<T> sizes_up_to(T most) {
  Random random(1);
  std::vector<T> sizes{0, most};
  for (u64 bound = most; bound != 0; bound /= 2) {
    const u64 size = random.below(bound);
    sizes.insert(sizes.end(), {static_cast<T>(size), static_cast<T>(most - size)});
  }
  std::ranges::sort(sizes);
  return sizes;
}

template <class T>
std::vector<T> with_negatives(const std::vector<T>& sizes) {
  std::vector<T> all = sizes;
  for (const T size : sizes) all.push_back(0 - size);
  std::ranges::sort(all);
  return all;
}

template <class Program>
void expect_exact_or_stuck(const std::vector<typename Program::Value>& values,
                           const std::vector<typename Program::Weight>& weights) {
  const __int128_t ceiling = Program::ceiling;
  for (const auto weight : weights) {
    for (const auto value : values) {
      const __int128_t sum = std::clamp(__int128_t{value} + weight, -ceiling, ceiling);
      ASSERT_EQ(Program::extend(value, weight), static_cast<i64>(sum)) << value << " + " << weight;
    }
  }
}

TEST(Programs, AnIntegerSumIsExactOrSticksAtTheCeiling) {
  using Short = NarrowDistances<u16, u32>;
  using Long = NarrowDistances<u32, u32>;
  expect_exact_or_stuck<Short>(sizes_up_to(Short::ceiling), sizes_up_to(~0U));
  expect_exact_or_stuck<Long>(sizes_up_to(Long::ceiling), sizes_up_to(~0U));
  expect_exact_or_stuck<WideDistances<i64>>(with_negatives(sizes_up_to(integer_weight_bound)),
                                            with_negatives(sizes_up_to(integer_weight_bound - 1)));
}

TEST(Programs, KeysKeepTheOrderOfFloatsUnderEveryWeight) {
  std::vector<double> sizes;
  for (const i64 key : sizes_up_to(key_of_real(real_weight_bound))) {
    sizes.push_back(real_of_key(key));
  }
  const std::vector<double> reals = with_negatives(sizes);
  for (const double real : reals) {
    ASSERT_EQ(real_of_key(key_of_real(real)), real);
    ASSERT_EQ(RealDistances::extend(key_of_real(real), HUGE_VAL), RealDistances::unreached);
  }
  for (const double weight : reals) {
    const auto extended = [&](double real) {
      return RealDistances::extend(key_of_real(real), weight);
    };
    ASSERT_TRUE(std::ranges::is_sorted(reals, {}, extended)) << weight;
  }
}

}  // namespace
}  // namespace kleene::test
