// Reach from many sources at once. The nodes of a strong component all reach the same nodes, and
// with each component collapsed one pass in topological order does the work of a whole search.
#pragma once

#include "analysis/closure/totals.hpp"
#include "engine/queries.hpp"
#include "kleene/result.hpp"

namespace kleene {

/// Why a transitive closure cannot answer these queries; empty if it can.
std::string_view closure_obstacle(const Queries& queries);

/// An upper bound on the host memory that `answer_by_closure` needs with one thread.
u64 closure_bytes(const Queries& queries);

/// `means.bytes` is for everything, and at least `closure_bytes`. Returns a bound on what was held.
u64 answer_by_closure(const Queries& queries, Sink& sink, ClosureMeans means);

}  // namespace kleene
