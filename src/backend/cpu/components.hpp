#pragma once

#include <span>

#include "backend/backend.hpp"

namespace kleene {

/// `Backend::weak_components` on the host. `scratch` has two places for each node.
NodeId join_components(const Adjacency& arcs, const ComponentsJob& job, std::span<NodeId> scratch,
                       unsigned threads);

}  // namespace kleene
