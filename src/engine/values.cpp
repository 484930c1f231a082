#include "engine/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kleene/error.hpp"
#include "language/rules/kernel.hpp"

namespace kleene {
namespace {

/// Holds every 64-bit integer and every double exactly.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

Exact exact_of(Number number) {
  return std::visit([](auto value) { return static_cast<Exact>(value); }, number);
}

i64 real_limit_key(Exact exact) {
  // Adding zero turns -0 into +0, which is what a source holds.
  const double nearest = static_cast<double>(exact) + 0.0;
  return std::min(key_of_real(nearest) - (nearest > exact ? 1 : 0), RealDistances::ceiling);
}

std::optional<Summary> summary_if_it_fits(const Tally& tally, Analysis analysis, bool real) {
  if (real && tally.reached == 0) return Summary{0, 0.0, 0.0};
  if (analysis == Analysis::reach || tally.reached == 0) return Summary{.reached = tally.reached};
  const __int128_t low = tally.limbs[0];
  const __int128_t middle = tally.limbs[1];
  const __int128_t high = tally.limbs[2];
  if (real) {
    const auto largest = bits_as<double>(tally.magnitude);
    const double max = real_of_key(tally.max);
    // No state holds both infinities.
    if (std::isinf(largest)) return Summary{tally.reached, max == largest ? max : -largest, max};
    // Exact up to the one rounding of the conversion.
    const auto fixed = static_cast<double>((high << 62) + (middle << 31) + low);
    const double sum = fixed * 0x1p-93 * real_scale(largest);
    if (!std::isfinite(sum)) return std::nullopt;
    return Summary{tally.reached, sum, max};
  }
  i64 sum = 0;
  if (__builtin_add_overflow(middle << 32, low, &sum)) return std::nullopt;
  return Summary{tally.reached, sum, tally.max};
}

}  // namespace

i64 limit_key(const std::optional<Number>& limit, bool real) {
  if (!limit) return real ? RealDistances::ceiling : integer_weight_bound;
  if (real) return real_limit_key(exact_of(*limit));
  constexpr auto bound = static_cast<Exact>(integer_weight_bound);
  return static_cast<i64>(std::clamp(std::floor(exact_of(*limit)), -bound, bound));
}

i64 limit_key(const Queries& queries, std::size_t query) {
  const std::optional<Number>& limit = queries.restriction(query, &Restrictions::limit);
  const rules::Kernel* kernel = queries.kernel();
  if (kernel == nullptr) return limit_key(limit, queries.real());
  if (!limit) return rules::Keys::ceiling;
  // Inverting the bits of a key negates a float, and takes an integer `v` to `-v - 1`.
  const Exact bound = kernel->inverted != 0 ? -exact_of(*limit) : exact_of(*limit);
  if (kernel->real) return real_limit_key(bound);
  return static_cast<i64>(
      std::clamp<Exact>(std::floor(bound) + kernel->inverted, lowest_key, rules::Keys::ceiling));
}

bool saturated(const Tally& tally, const LaunchPlan& plan) {
  switch (plan.values) {
    case ValueKind::narrow16:
      return tally.max >= NarrowDistances<u16, u32>::ceiling;
    case ValueKind::narrow32:
      return tally.max >= NarrowDistances<u32, u32>::ceiling;
    case ValueKind::wide:
      return tally.magnitude >= WideDistances<i64>::ceiling;
    case ValueKind::bit:
    case ValueKind::real:
      break;
  }
  return false;
}

void refuse_saturated(const Queries& queries, std::size_t query) {
  throw InputError(fmt::format(
      "a distance of {} does not fit: integer distances must lie strictly between -2^62 and 2^62",
      queries.title(query)));
}

Summary summary_of(const Tally& tally, const Queries& queries, std::size_t query) {
  if (const auto summary = summary_if_it_fits(tally, queries.analysis(), queries.real()))
    return *summary;
  throw InputError(
      fmt::format("the sum of the values of {} does not fit 64 bits", queries.title(query)));
}

}  // namespace kleene
