#pragma once

#include <memory>

namespace kleene {

/// What has been worked out from one graph: its layouts, symmetry and profile. It has its own lock.
struct Derived;

std::shared_ptr<Derived> make_derived();

}  // namespace kleene
