#pragma once

#include "analysis/cfl/unfolding.hpp"
#include "engine/invocation.hpp"

namespace kleene::grammar {

/// Solves the system on the engine's device, within its budget, of which the host already holds
/// `host_bytes`.
SetSolution match_returns(Invocation& call, const Graph& graph, const SetSystem& system,
                          u64 host_bytes);

/// The same on the host, and with the gains that witnesses need.
SetSolution trace_returns(Invocation& call, const SetSystem& system, const Means& means,
                          u64 host_bytes);

}  // namespace kleene::grammar
