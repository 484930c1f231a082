#pragma once

#include "language/rules/program.hpp"

namespace kleene::rules {

/// The declarations are checked, the terms not yet. The program refers to the source's text.
Program parse(const Source& source);

}  // namespace kleene::rules
