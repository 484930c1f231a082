#pragma once

#include "engine/invocation.hpp"
#include "kleene/dataflow.hpp"

namespace kleene {

/// Whether the graph is like control flow, and the facts are many. Only `must` has `entries`.
bool suits_bit_vectors(const DataflowRequest& request, const GraphData& graph, std::size_t entries,
                       const Control* control);

/// Returns false, with nothing done, if the host lacks the memory. `shared` is one query with the
/// request's restrictions.
bool answer_by_bit_vectors(Invocation& call, const DataflowRequest& request, const Queries& shared,
                           std::span<const NodeId> entries, Sink& sink);

}  // namespace kleene
