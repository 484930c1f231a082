// The passes that bear on one traversal: what each would cost here, and whether it applies.
#pragma once

#include "engine/planning.hpp"

namespace kleene {

/// `job` is in the user's order and has no transpose; `plan` has its search and its strategy.
PassVerdicts choose_traversal_passes(const Queries& queries, const TraversalDemand& demand,
                                     const TraversalPlan& plan, const JobSize& job,
                                     const TraversalPast& past, Device& device);

}  // namespace kleene
