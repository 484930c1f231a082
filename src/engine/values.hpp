// Between the numbers that users see and the keys and tallies of a back end.
#pragma once

#include <optional>

#include "engine/queries.hpp"
#include "kleene/result.hpp"
#include "plan/launch_plan.hpp"
#include "portable/tally.hpp"

namespace kleene {

/// The largest key whose value is within the limit. It is negative if, and only if, the limit is.
i64 limit_key(const std::optional<Number>& limit, bool real);
/// The same for a query's own limit. That of rules may be any key, whatever its sign.
i64 limit_key(const Queries& queries, std::size_t query);

/// Whether some value stuck at the end of the range of `plan.values`, and so is not exact.
bool saturated(const Tally& tally, const LaunchPlan& plan);

[[noreturn]] void refuse_saturated(const Queries& queries, std::size_t query);

/// Throws an `InputError` if the sum does not fit 64 bits.
Summary summary_of(const Tally& tally, const Queries& queries, std::size_t query);

}  // namespace kleene
