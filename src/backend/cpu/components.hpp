#pragma once

#include <span>

#include "backend/backend.hpp"

namespace kleene::cpu {

/// `Backend::weak_components` on the host. `scratch` has two places for each node.
NodeId join_components(const Layout& layout, const ComponentsJob& job, std::span<NodeId> scratch,
                       unsigned threads);

}  // namespace kleene::cpu
