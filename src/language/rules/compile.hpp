#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "language/rules/hoist.hpp"
#include "language/rules/recognise.hpp"

namespace kleene {

/// What a `Rules` holds.
struct RulesData {
  /// Never moves, since `program` refers to its text.
  struct Parsed {
    std::string name;
    std::string text;
    rules::Program program;
  };

  std::shared_ptr<const Parsed> parsed;
  std::vector<Column> nodes{};
};

namespace rules {

/// Some rules, ready to run over one graph. Use it only while the graph lives.
struct Compiled {
  /// What `binding` refers to.
  std::shared_ptr<const RulesData> rules;
  Binding binding;
  /// If set, it answers for the rules, and the rest is empty.
  std::optional<BuiltIn> built_in{};
  Hoisted hoisted{};
  /// From a query's params and a source's columns to the outputs of a `Transfer`.
  Code seed_code{};
  std::vector<BuiltIn> divergence_tests{};
};

/// The graph keeps its last few results, so that a repeated request finds its derived graph
/// resident.
std::shared_ptr<const Compiled> compile(const Rules& rules, const GraphData& graph, Setting setting,
                                        unsigned threads);

}  // namespace rules
}  // namespace kleene
