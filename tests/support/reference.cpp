#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "kleene/error.hpp"

namespace kleene::test {
namespace {

/// Holds every 64-bit integer and every double exactly.
long double widened(const Number& number) {
  return std::visit([](auto value) { return static_cast<long double>(value); }, number);
}

std::vector<bool> as_mask(const std::optional<std::vector<std::uint32_t>>& members,
                          std::size_t size, bool when_absent) {
  std::vector<bool> mask(size, !members && when_absent);
  if (members) {
    for (const std::uint32_t member : *members) mask.at(member) = true;
  }
  return mask;
}

/// The edges that the query may follow, turned the way it follows them.
std::vector<Edge> open_arcs(const TestGraph& graph, const Restrictions& restrictions,
                            Direction direction) {
  const auto avoided = as_mask(restrictions.avoid, graph.node_count, false);
  const auto followed = as_mask(restrictions.labels, graph.labels.size() + 1, true);
  std::set<std::tuple<NodeId, NodeId, std::optional<LabelId>>> cuts;
  for (const Cut& cut : restrictions.cut.value_or(std::vector<Cut>{})) {
    cuts.emplace(cut.src, cut.dst, cut.label);
  }
  std::vector<Edge> arcs;
  for (const Edge& edge : graph.edges) {
    if (!followed[edge.label] || cuts.contains({edge.src, edge.dst, std::nullopt}) ||
        cuts.contains({edge.src, edge.dst, edge.label})) {
      continue;
    }
    if (direction != Direction::reverse && !avoided[edge.dst]) arcs.push_back(edge);
    if (direction != Direction::forward && !avoided[edge.src]) {
      arcs.push_back({edge.dst, edge.src, edge.weight});
    }
  }
  return arcs;
}

template <class Value>
std::vector<std::optional<Number>> relax(NodeId node_count, const std::vector<Edge>& arcs,
                                         const std::vector<NodeId>& seeds, bool weighted) {
  std::vector<std::vector<std::pair<NodeId, Value>>> out(node_count);
  for (const Edge& arc : arcs) {
    const Value weight = weighted ? std::get<Value>(arc.weight) : 1;
    if (!std::isinf(weight)) out[arc.src].emplace_back(arc.dst, weight);
  }
  std::vector<std::optional<Number>> values(node_count);
  for (const NodeId seed : seeds) values.at(seed) = Value{0};
  std::set<NodeId> changed(seeds.begin(), seeds.end());
  for (NodeId round = 0; !changed.empty(); ++round) {
    if (round > node_count) throw ConvergenceError("negative cycle");
    for (const NodeId node : std::exchange(changed, {})) {
      for (const auto& [next, weight] : out[node]) {
        const Value value = std::get<Value>(*values[node]) + weight;
        if (values[next] && std::get<Value>(*values[next]) <= value) continue;
        values[next] = value;
        changed.insert(next);
      }
    }
  }
  return values;
}

template <class Value>
Summary summarise(std::span<const Value> values) {
  if (values.empty()) return {0, Value{0}, Value{0}};
  long double sum = 0;
  for (const Value value : values) sum += value;
  return {values.size(), static_cast<Value>(sum), *std::ranges::max_element(values)};
}

bool has_real_values(const TestGraph& graph, Analysis analysis) {
  return analysis == Analysis::distances && graph.weights == WeightKind::real;
}

}  // namespace

Query resolved_query(const Request& request, std::size_t index) {
  Query query = index < request.sources.size() ? Query{.from = {request.sources[index]}}
                                               : request.queries[index - request.sources.size()];
  Restrictions& own = query.restrictions;
  const Restrictions& shared = request.restrictions;
  if (!own.to) own.to = shared.to;
  if (!own.labels) own.labels = shared.labels;
  if (!own.avoid) own.avoid = shared.avoid;
  if (!own.cut) own.cut = shared.cut;
  if (!own.limit) own.limit = shared.limit;
  if (!own.pattern) own.pattern = shared.pattern;
  return query;
}

std::vector<std::optional<Number>> reference_values(const TestGraph& graph, const Query& query,
                                                    Analysis analysis, Direction direction) {
  const auto arcs = open_arcs(graph, query.restrictions, direction);
  const bool weighted = analysis == Analysis::distances;
  auto values = has_real_values(graph, analysis)
                    ? relax<double>(graph.node_count, arcs, query.from, weighted)
                    : relax<std::int64_t>(graph.node_count, arcs, query.from, weighted);
  const auto wanted = as_mask(query.restrictions.to, graph.node_count, true);
  const auto& limit = query.restrictions.limit;
  for (NodeId node = 0; node < graph.node_count; ++node) {
    auto& value = values[node];
    if (!wanted[node] || (value && limit && widened(*value) > widened(*limit))) value.reset();
  }
  return values;
}

Answer reference_answer(const TestGraph& graph, const Request& request) {
  const bool real = has_real_values(graph, request.analysis);
  Answer answer{.offsets = {0}, .per_node = std::vector<std::uint64_t>(graph.node_count)};
  for (std::size_t index = 0; index < request.query_count(); ++index) {
    const auto values = reference_values(graph, resolved_query(request, index), request.analysis,
                                         request.direction);
    for (NodeId node = 0; node < graph.node_count; ++node) {
      if (!values[node]) continue;
      answer.nodes.push_back(node);
      ++answer.per_node[node];
      if (real) {
        answer.reals.push_back(std::get<double>(*values[node]));
      } else if (request.analysis != Analysis::reach) {
        answer.integers.push_back(std::get<std::int64_t>(*values[node]));
      }
    }
    const std::size_t first = answer.offsets.back();
    answer.offsets.push_back(answer.nodes.size());
    if (request.analysis == Analysis::reach) {
      answer.summaries.push_back({answer.nodes.size() - first});
    } else if (real) {
      answer.summaries.push_back(summarise<double>(std::span(answer.reals).subspan(first)));
    } else {
      answer.summaries.push_back(
          summarise<std::int64_t>(std::span(answer.integers).subspan(first)));
    }
  }
  answer.count = answer.nodes.size();
  return answer;
}

}  // namespace kleene::test
