// The graph that a search of some rules walks: the user's, less the edges on which no rule can
// fire, and with weights that carry what the rules need of each edge.
#pragma once

#include <memory>
#include <vector>

#include "language/rules/binding.hpp"
#include "language/rules/code.hpp"

namespace kleene::rules {

struct Derivation {
  Ref keep = CodeBuilder::yes;
  /// Of each edge. One word is the weight itself, unless it depends on which way the edge is
  /// walked.
  std::vector<Ref> words{};
  /// An empty array of a type that holds that one word.
  Weights type{};
};

struct DerivedGraph {
  /// Null where the user's graph serves as it is.
  std::shared_ptr<const GraphData> graph{};
  /// If not empty, each weight is the number of a row here: the edge's words, and then, if it is
  /// walked both ways, its words when walked backwards.
  Array<const i64> table{};
};

DerivedGraph derive_graph(const Binding& binding, CodeBuilder& code, const Derivation& derivation);

}  // namespace kleene::rules
