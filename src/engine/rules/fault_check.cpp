// A rule gives nothing where it has a fault. So if none has one at the values that a search ends
// on, those are a fixed point reached by exact steps alone, which makes them the least.
#include "engine/rules/fault_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/cancel.hpp"
#include "core/quoted.hpp"
#include "engine/collector.hpp"
#include "engine/filter_tables.hpp"
#include "engine/rules/batch_words.hpp"
#include "engine/values.hpp"
#include "language/rules/compile.hpp"
#include "language/rules/faults.hpp"

namespace kleene {
namespace {

/// The stored words of one query, in every state of its pattern.
class FixedPoint {
 public:
  FixedPoint(Invocation& call, const Queries& queries, std::size_t query, decltype(&search) solve)
      : kernel_(*queries.kernel()), node_count_(queries.graph().node_count()) {
    const Request& whole = queries.request();
    const Query* own = queries.explicit_query(query);
    Request alone{
        .queries = {own != nullptr ? *own : Query{queries.name(query), {whole.sources[query]}}},
        .restrictions = whole.restrictions,
        .direction = whole.direction,
        .rules = whole.rules,
        .params = whole.params,
        .max_rounds = whole.max_rounds};
    alone.restrictions.limit = alone.queries[0].restrictions.limit = std::nullopt;
    Collector collector;
    solve(call, Queries(queries.graph(), alone, queries.rules()), Harvest::state_rows, collector);
    Answer answer = std::move(collector).finish(Output::rows, 1, {});

    words_ = std::move(answer.integers);
    for (const double value : answer.reals) words_.push_back(key_of_real(value));
    for (i64& word : words_) word ^= kernel_.inverted;
    rows_.assign(node_count_ * queries.traversals()[queries.traversal_of(query)].state_count(),
                 no_node);
    for (u32 row = 0; row < answer.nodes.size(); ++row) rows_[answer.nodes[row]] = row;
  }

  /// Null where it is not reached.
  const i64* words(u32 state, NodeId node) const {
    const u32 row = rows_[state * node_count_ + node];
    return row == no_node ? nullptr : &words_[u64{row} * kernel_.state_count()];
  }

  i64 key(u32 state, NodeId node) const {
    return words(state, node) != nullptr ? *words(state, node) : rules::no_key;
  }

 private:
  const rules::Kernel& kernel_;
  u64 node_count_;
  std::vector<u32> rows_;
  std::vector<i64> words_;
};

class FaultCheck {
 public:
  FaultCheck(const Queries& queries, std::size_t query, FixedPoint values)
      : queries_(queries),
        query_(query),
        binding_(queries.rules()->binding),
        traversal_(queries.traversals()[queries.traversal_of(query)]),
        values_(std::move(values)),
        finder_(binding_, binding_.program.rules) {
    Layout layout;
    layout.key.codes = traversal_.codes;
    tables_ = build_filter(queries, traversal_, {&query, 1}, layout, false);
    load_params(queries, query, finder_.scanner());
    horizon_ = limit_key(queries, query) + 1;
    if (const auto& targets = queries.restriction(query, &Restrictions::to)) {
      i64 farthest = lowest_key;
      for (const NodeId target : *targets) farthest = std::max(farthest, values_.key(0, target));
      horizon_ = std::min(horizon_, farthest);
    }
  }

  void run(const Control* control) {
    constexpr std::array walks{rules::Walk::forward, rules::Walk::backward, rules::Walk::both};
    const rules::Walk walk = walks.at(static_cast<std::size_t>(traversal_.direction));
    rules::for_each_block(binding_.graph(), 0, binding_.graph().node_count, walk,
                          [&](const rules::Places& places, bool backward) {
                            throw_if_cancelled(control);
                            for (u32 state = 0; state < traversal_.state_count(); ++state)
                              check(places, backward, state);
                          });
  }

 private:
  void check(const rules::Places& places, bool backward, u32 state) {
    rules::Scanner& scanner = finder_.scanner();
    for (u32 word = 0; word < queries_.kernel()->state_count(); ++word) {
      i64* input = scanner.input(word);
      for (u32 at = 0; input != nullptr && at < places.count; ++at) {
        if (const i64* words = values_.words(state, places.tails[at])) input[at] = words[word];
      }
    }
    scanner.run(places);
    const auto& codes = binding_.graph().edges.codes;
    for (u32 at = 0; at < places.count; ++at) {
      const u32 code =
          traversal_.codes
              ? arc_code(codes.empty() ? 0 : codes[places.first_edge + at] / 2, backward)
              : 0;
      if (!finder_.has_fault(at) || !counts(state, places.tails[at], places.heads[at], code))
        continue;
      const Graph& graph = queries_.graph();
      finder_.report(at,
                     fmt::format("from node {} to {} in {}", in_quotes(graph.id(places.tails[at])),
                                 in_quotes(graph.id(places.heads[at])), queries_.title(query_)));
    }
  }

  /// Arcs that a search may skip do not count. In priority order those are all that cannot change
  /// the answer. And a pull extends only the best key of the states that lead to the same one.
  bool counts(u32 state, NodeId tail, NodeId head, u32 code) const {
    const Filter filter = tables_.filter();
    if (values_.words(state, tail) == nullptr || !filter.admits(0, tail, head, code)) return false;
    const u64 next_states = filter.states_after(state, code);
    if (!queries_.kernel()->keyed) return next_states != 0;
    const i64 key = values_.key(state, tail);
    return any_state(next_states, [&](u32 next) {
      if (queries_.ordered() && key >= std::min(horizon_, values_.key(next, head))) return false;
      return !any_state(filter.states_before(next, code),
                        [&](u32 other) { return values_.key(other, tail) < key; });
    });
  }

  template <class Test>
  static bool any_state(u64 states, Test test) {
    for (; states != 0; states &= states - 1) {
      if (test(std::countr_zero(states))) return true;
    }
    return false;
  }

  const Queries& queries_;
  std::size_t query_;
  const rules::Binding& binding_;
  const Traversal& traversal_;
  FixedPoint values_;
  FilterTables tables_;
  rules::FaultFinder finder_;
  /// The least key that can improve nothing that the query reports.
  i64 horizon_ = 0;
};

}  // namespace

void refuse_lasting_fault(Invocation& call, const Queries& queries, std::size_t query,
                          decltype(&search) solve) {
  FaultCheck(queries, query, FixedPoint(call, queries, query, solve)).run(call.control());
}

}  // namespace kleene
