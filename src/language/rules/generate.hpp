#pragma once

#include <string>

#include "language/rules/kernel.hpp"

namespace kleene::rules {

/// The program struct of a kernel. It is made of fixed words and numbers: no name, label or other
/// text of a user's gets in.
std::string generate_cuda(const Kernel& kernel);

}  // namespace kleene::rules
