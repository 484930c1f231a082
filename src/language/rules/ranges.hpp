#pragma once

#include "language/rules/binding.hpp"

namespace kleene::rules {

Facts find_ranges(const Binding& binding);

}  // namespace kleene::rules
