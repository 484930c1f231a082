// Sums of bytes and of time that refuse to wrap.
#pragma once

#include <cstdint>

#include "kleene/plan/error.hpp"

namespace kleene {

[[noreturn]] inline void refuse_overflow() {
  throw PlanError(Refusal::overflow, "the sizes or costs of a plan add up to more than 64 bits");
}

template <class... More>
std::uint64_t checked_sum(std::uint64_t total, More... more) {
  if ((__builtin_add_overflow(total, more, &total) || ...)) refuse_overflow();
  return total;
}

inline std::uint64_t checked_product(std::uint64_t count, std::uint64_t each) {
  std::uint64_t total = 0;
  if (__builtin_mul_overflow(count, each, &total)) refuse_overflow();
  return total;
}

}  // namespace kleene
