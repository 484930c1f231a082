// A request, checked against its graph and seen one query at a time.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/cuts.hpp"
#include "kleene/graph.hpp"
#include "kleene/query.hpp"
#include "language/automaton.hpp"

namespace kleene {

namespace rules {
struct Compiled;
struct Kernel;
}  // namespace rules

/// What the queries of one batch must have in common.
struct Traversal {
  /// Of the layout.
  Direction direction = Direction::forward;
  /// Absent if every walk matches.
  std::optional<Automaton> automaton{};
  bool targets = false;

  // These follow from all the queries that take this traversal.
  /// Arcs must carry their codes.
  bool codes = false;
  bool limits = false;
  /// Some query has targets, labels, avoided nodes or cuts of its own, and so needs a filter lane.
  bool lanes_differ = false;
  /// At least the distinct targets of any batch.
  u64 target_bound = 0;

  u32 state_count() const { return automaton ? automaton->state_count : 1; }
};

/// Refers to its graph and request. A plain source costs it no memory.
class Queries {
 public:
  /// Throws an `InputError` that names the query and what is wrong with it.
  /// Without their `compiled` form, a request's rules count as reach.
  Queries(const Graph& graph, const Request& request, const rules::Compiled* compiled = nullptr);

  const Graph& graph() const { return graph_; }
  const Request& request() const { return request_; }
  std::size_t size() const { return request_.query_count(); }

  /// A source's id, a query's name, or else its place.
  std::string name(std::size_t query) const;
  /// For messages: `query "name"`.
  std::string title(std::size_t query) const;

  /// Runs `check`, and adds to its `InputError` the title of a query that is no plain source.
  void naming(std::size_t query, const std::function<void()>& check) const;
  /// May hold repeats.
  std::span<const NodeId> seeds(std::size_t query) const {
    const Query* own = explicit_query(query);
    return own != nullptr ? std::span(own->from) : std::span(&request_.sources[query], 1);
  }
  /// Null for a plain source.
  const Query* explicit_query(std::size_t query) const {
    const std::size_t sources = request_.sources.size();
    return query < sources ? nullptr : &request_.queries[query - sources];
  }
  /// The query's own restriction, or else the request's. Queries that share one get one address.
  template <class T>
  const std::optional<T>& restriction(std::size_t query,
                                      std::optional<T> Restrictions::*kind) const {
    const Query* own = explicit_query(query);
    return own != nullptr && own->restrictions.*kind ? own->restrictions.*kind
                                                     : request_.restrictions.*kind;
  }

  /// Whether two queries have the very same lists of labels, avoided nodes and cuts.
  bool share_barriers(std::size_t left, std::size_t right) const;

  std::span<const Traversal> traversals() const { return traversals_; }
  /// An index into `traversals`.
  u32 traversal_of(std::size_t query) const {
    const std::size_t sources = request_.sources.size();
    return query < sources ? 0 : explicit_traversals_[query - sources];
  }
  const CutEdges& cut_edges() const { return cut_edges_; }

  /// Null but for rules that are no built-in.
  const rules::Compiled* rules() const { return compiled_; }
  const rules::Kernel* kernel() const;

  /// Distances where every edge weighs the integer 1 are hops. So are rules that read no weights.
  Analysis analysis() const { return analysis_; }
  /// Values are float64.
  bool real() const { return real_; }
  /// No weight that is used is negative, or the rules admit priority order.
  bool ordered() const { return ordered_; }

 private:
  void check(const Restrictions& restrictions) const;
  void check_nodes(std::span<const NodeId> nodes, const char* role) const;
  void find_traversals();
  void note_needs(Traversal& traversal, const Restrictions& restrictions) const;

  const Graph& graph_;
  const Request& request_;
  const rules::Compiled* compiled_;
  Analysis analysis_;
  bool real_ = false;
  bool ordered_ = true;
  CutEdges cut_edges_;
  std::vector<Traversal> traversals_;
  std::vector<u32> explicit_traversals_;
};

}  // namespace kleene
