// Answers a request that is identical to a recent one by replaying what its sink was told.
#pragma once

#include <cstddef>
#include <functional>

#include "kleene/graph.hpp"
#include "kleene/query.hpp"
#include "kleene/result.hpp"
#include "runtime/result_cache.hpp"

namespace kleene {

/// Returns true after a hit. Otherwise it calls `solve` with a sink that passes everything on to
/// `sink`, and stores the answer if that ends well and is small enough.
bool answer_through(runtime::ResultCache& cache, const Graph& graph, const Request& request,
                    Sink& sink, const std::function<void(Sink&)>& solve);

}  // namespace kleene
