#pragma once

#include "engine/invocation.hpp"

namespace kleene {

/// As `search`, but distances with negative weights on a deep graph without cycles take one pass
/// in topological order on the host.
void sweep_or_search(Invocation& call, const Queries& queries, Harvest harvest, Sink& sink);

}  // namespace kleene
