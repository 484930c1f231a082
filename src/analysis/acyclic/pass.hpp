#pragma once

#include "engine/invocation.hpp"

namespace kleene {

/// As `search`, but on a deep graph without cycles, distances and rules that have no priority order
/// take one pass in topological order on the host.
void sweep_or_search(Invocation& call, const Queries& queries, Harvest harvest, Sink& sink);

}  // namespace kleene
