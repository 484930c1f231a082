#pragma once

#include "language/rules/binding.hpp"

namespace kleene::rules {

/// Throws an `InputError` at the first term that could make a rule give less once `src` holds more.
/// The answer would then depend on the order in which the edges are taken.
void require_monotone(const Program& program, const Facts& facts);

}  // namespace kleene::rules
