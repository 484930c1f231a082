// A request with rules becomes an ordinary one over a derived graph: for a built-in analysis if the
// rules restate one, or else for the kernel that they compile to.
#pragma once

#include <memory>

#include "engine/invocation.hpp"
#include "language/rules/compile.hpp"

namespace kleene {

class RuleRun {
 public:
  /// Throws an `InputError` if the rules or the request do not suit the graph.
  RuleRun(const Graph& graph, const Request& request, unsigned threads);
  RuleRun(const RuleRun&) = delete;
  RuleRun& operator=(const RuleRun&) = delete;

  /// What the engine searches.
  const Queries& queries() const { return queries_; }
  void answer(Invocation& call, Sink& sink) const;
  /// What became of the rules, for a person.
  std::string describe() const;

 private:
  Request lowered_request() const;
  void refuse_divergence(Invocation& call) const;

  Queries asked_;
  std::shared_ptr<const rules::Compiled> compiled_;
  Graph graph_;
  Request request_;
  Queries queries_;
};

}  // namespace kleene
