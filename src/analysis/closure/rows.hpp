#pragma once

#include <span>

#include "analysis/closure/dag.hpp"
#include "kleene/result.hpp"

namespace kleene {

/// Lists what each source reaches, among the nodes that `members` gives for each component.
/// With `proper`, a source must reach itself by one arc or more.
void list_reached(const Condensation& graph, const Adjacency& members,
                  std::span<const NodeId> sources, bool proper, Sink& sink, const Control* control);

/// The same among a few `targets`, which are in order, by one pass however many the sources are.
/// It takes a bit for each target and component.
void list_reached_targets(const Condensation& graph, std::span<const NodeId> targets,
                          std::span<const NodeId> sources, bool proper, Sink& sink,
                          const Control* control);

}  // namespace kleene
