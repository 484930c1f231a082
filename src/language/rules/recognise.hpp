// Finds the built-in searches that some rules restate.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "language/rules/binding.hpp"

namespace kleene::rules {

/// A built-in analysis that gives the same answer.
struct BuiltIn {
  Analysis analysis = Analysis::reach;
  /// Null for the user's own.
  std::shared_ptr<const GraphData> graph{};
  /// For reach: the word that the state holds wherever it has one.
  i64 constant = 0;
};

std::optional<BuiltIn> as_built_in(const Binding& binding, const Facts& facts);

/// Searches of distances in which a negative cycle that a query reaches proves that some state
/// improves for ever. Finding one takes far less than running out of rounds.
std::vector<BuiltIn> divergence_tests(const Binding& binding, const Facts& facts);

}  // namespace kleene::rules
