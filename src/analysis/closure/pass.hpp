#pragma once

#include "engine/invocation.hpp"

namespace kleene {

/// Answers by the pass `graph.collapse_components` if the planner takes it, and else by searching.
/// The rows have no paths.
void collapse_or_search(Invocation& call, const Queries& queries, Sink& sink);

}  // namespace kleene
