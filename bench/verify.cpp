#include "verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>
#include <utility>

#include "kleene/error.hpp"
#include "subject.hpp"

namespace kleene::bench {
namespace {

/// Doubles hold these benchmarks' integer distances exactly.
constexpr double unreached = std::numeric_limits<double>::infinity();

class Search {
 public:
  Search(const Graph& graph, const Query& query)
      : edges_(graph.data()->edges),
        rules_(query.restrictions),
        limit_(rules_.limit ? as_real(*rules_.limit) : unreached),
        values_(graph.node_count(), unreached) {
    // No walk improves on minus infinity, so an avoided node is never entered.
    for (const NodeId node : rules_.avoid.value_or(std::vector<NodeId>{}))
      values_[node] = -unreached;
    for (const NodeId seed : query.from) {
      if (std::exchange(values_[seed], 0) != 0) seeds_.push_back(seed);
    }
  }

  void by_breadth() {
    std::vector<NodeId> queue = seeds_;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      expand(
          queue[next], [](EdgeIndex) { return 1; }, [&](NodeId head) { queue.push_back(head); });
    }
  }

  template <class WeightOf>
  void by_weight(WeightOf weight_of) {
    using Entry = std::pair<double, NodeId>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> heap;
    for (const NodeId seed : seeds_) heap.emplace(0, seed);
    while (!heap.empty()) {
      const auto [value, node] = heap.top();
      heap.pop();
      if (value > values_[node]) continue;
      expand(node, weight_of, [&](NodeId head) { heap.emplace(values_[head], head); });
    }
  }

  template <class Value>
  Summary summary() const {
    std::uint64_t reached = 0;
    long double sum = 0;
    double max = 0;
    for (NodeId node = 0; node < values_.size(); ++node) {
      if (std::isinf(values_[node]) || (rules_.to && !contains(*rules_.to, node))) continue;
      ++reached;
      sum += values_[node];
      max = std::max(max, values_[node]);
    }
    return {reached, static_cast<Value>(sum), static_cast<Value>(max)};
  }

 private:
  static bool contains(const std::vector<std::uint32_t>& items, std::uint32_t item) {
    return std::ranges::find(items, item) != items.end();
  }

  bool allows(NodeId tail, EdgeIndex arc) const {
    if (rules_.labels && !contains(*rules_.labels, edges_.codes[arc] / 2)) return false;
    return !rules_.cut || std::ranges::none_of(*rules_.cut, [&](const Cut& cut) {
      return cut.src == tail && cut.dst == edges_.neighbours[arc];
    });
  }

  template <class WeightOf, class Improved>
  void expand(NodeId tail, WeightOf weight_of, Improved improved) {
    for (EdgeIndex arc = edges_.offsets[tail]; arc < edges_.offsets[tail + 1]; ++arc) {
      const NodeId head = edges_.neighbours[arc];
      const double value = values_[tail] + static_cast<double>(weight_of(arc));
      if (value >= values_[head] || value > limit_ || !allows(tail, arc)) continue;
      values_[head] = value;
      improved(head);
    }
  }

  const Adjacency& edges_;
  const Restrictions& rules_;
  double limit_;
  std::vector<double> values_;
  std::vector<NodeId> seeds_;
};

std::string text_of(const Summary& summary) {
  return fmt::format("reached {}, sum {}, max {}", summary.reached, as_real(summary.sum),
                     as_real(summary.max));
}

}  // namespace

Summary solve_serially(const Graph& graph, const Query& query, Analysis analysis) {
  Search search(graph, query);
  if (analysis == Analysis::distances) {
    with_weights(graph, [&](auto weight_of) { search.by_weight(weight_of); });
    if (graph.weight_kind() == WeightKind::real) return search.summary<double>();
  } else {
    search.by_breadth();
  }
  const Summary summary = search.summary<std::int64_t>();
  return analysis == Analysis::reach ? Summary{summary.reached} : summary;
}

std::vector<NodeId> weak_components_serially(const Graph& graph) {
  std::vector<NodeId> parent(graph.node_count());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](NodeId node) {
    while (parent[node] != node) node = parent[node] = parent[parent[node]];
    return node;
  };
  for (NodeId tail = 0; tail < graph.node_count(); ++tail) {
    for (const NodeId head : successors(graph, tail)) {
      const NodeId one = root(tail);
      const NodeId other = root(head);
      parent[std::max(one, other)] = std::min(one, other);
    }
  }
  for (NodeId& node : parent) node = parent[node];
  return parent;
}

void require_same(const Summary& found, const Summary& expected, std::size_t query,
                  std::string_view judge) {
  const auto* real_sum = std::get_if<double>(&expected.sum);
  if (real_sum == nullptr ? found == expected
                          : found.reached == expected.reached && found.max == expected.max &&
                                std::abs(as_real(found.sum) - *real_sum) <= 1e-12 * *real_sum) {
    return;
  }
  throw Error(fmt::format("WRONG ANSWER to query {}: {}, but {} gives {}", query, text_of(found),
                          judge, text_of(expected)));
}

}  // namespace kleene::bench
