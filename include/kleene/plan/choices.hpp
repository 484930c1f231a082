#pragma once

#include <map>
#include <optional>
#include <string>

#include "kleene/plan/topology_rule.hpp"

namespace kleene {

/// How a batch is spread over a device.
enum class Shape {
  grid,   ///< every thread works on one query at a time
  lanes,  ///< queries are the bit or value lanes of one traversal
  block,  ///< each GPU block, or each CPU thread, has a query of its own
};

/// Forces choices that the planners otherwise make. No choice changes an answer.
struct Overrides {
  std::optional<Shape> shape{};
  std::optional<Topology> topology{};
  /// Pass ids, each turned on or off.
  std::map<std::string, bool> passes{};
};

}  // namespace kleene
