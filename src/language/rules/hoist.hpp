#pragma once

#include <memory>

#include "language/rules/binding.hpp"
#include "language/rules/kernel.hpp"

namespace kleene::rules {

struct Hoisted {
  Kernel kernel;
  /// What the kernel walks. Null for the user's own.
  std::shared_ptr<const GraphData> graph;
  /// From the params of a query to its words.
  Code query_code;
};

/// Splits the rules three ways: what is worked out once for each edge, once for each query, and in
/// the search.
Hoisted hoist(const Binding& binding, const Facts& facts);

}  // namespace kleene::rules
