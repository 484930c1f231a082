#pragma once

#include <vector>

#include "language/rules/program.hpp"

namespace kleene::rules {

/// A word for each param: a query's `own` value, or else the `shared` one, or else the default.
/// Throws an `InputError` for an unknown name, a value of the wrong type, or none at all.
std::vector<i64> param_words(const Program& program, const Params& shared, const Params& own);

}  // namespace kleene::rules
