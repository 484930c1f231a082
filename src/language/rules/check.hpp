#pragma once

#include "language/rules/columns.hpp"
#include "language/rules/program.hpp"

namespace kleene::rules {

/// Resolves every name and gives every term its type and its needs. Conversions become terms of
/// their own, and each guard is split at its outermost `and`s. Bit `p` of `query_params` says that
/// param `p` differs between queries.
Program check(const Program& parsed, Columns& columns, u64 query_params);

}  // namespace kleene::rules
