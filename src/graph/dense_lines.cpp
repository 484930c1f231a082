#include "graph/dense_lines.hpp"

#include <algorithm>
#include <limits>

namespace kleene {

WeightKind values_of(const Graph& graph, const Request& request) {
  if (request.rules) {
    if (!request.rules->is_scalar()) return WeightKind::none;
    return request.rules->states()[0].type == ValueType::real ? WeightKind::real
                                                              : WeightKind::integer;
  }
  const Analysis analysis = request.analysis;
  if (analysis == Analysis::reach) return WeightKind::none;
  const bool real = analysis == Analysis::distances && graph.weight_kind() == WeightKind::real;
  return real ? WeightKind::real : WeightKind::integer;
}

std::optional<std::vector<NodeId>> shared_targets(const Request& request) {
  const auto has_own = [](const Query& query) { return query.restrictions.to.has_value(); };
  return std::ranges::any_of(request.queries, has_own) ? std::nullopt : request.restrictions.to;
}

DenseLines::DenseLines(NodeId node_count, const std::optional<std::vector<NodeId>>& targets,
                       WeightKind cells)
    : columns_(targets ? targets->size() : node_count), cells_(cells) {
  if (!targets) return;
  for (const NodeId node : *targets) targets_.emplace_back(node, targets_.size());
  std::ranges::sort(targets_);
}

void DenseLines::clear(void* line) const {
  if (cells_ == WeightKind::real) {
    std::fill_n(static_cast<double*>(line), columns_, std::numeric_limits<double>::infinity());
  } else if (cells_ == WeightKind::integer) {
    std::fill_n(static_cast<std::int64_t*>(line), columns_,
                std::numeric_limits<std::int64_t>::max());
  } else {
    std::fill_n(static_cast<bool*>(line), columns_, false);
  }
}

template <class Cell, class ValueOf>
void DenseLines::scatter(std::span<const NodeId> nodes, void* line, ValueOf value_of) const {
  auto* const cells = static_cast<Cell*>(line);
  if (targets_.empty()) {
    for (std::size_t row = 0; row < nodes.size(); ++row) cells[nodes[row]] = value_of(row);
    return;
  }
  auto target = std::ranges::lower_bound(targets_, std::pair(nodes.front(), std::size_t{0}));
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    for (; target != targets_.end() && target->first <= nodes[row]; ++target) {
      if (target->first == nodes[row]) cells[target->second] = value_of(row);
    }
  }
}

void DenseLines::put(const Rows& rows, void* line) const {
  if (rows.nodes.empty()) return;
  if (cells_ == WeightKind::none) {
    scatter<bool>(rows.nodes, line, [](std::size_t /*row*/) { return true; });
  } else if (cells_ == WeightKind::integer) {
    scatter<std::int64_t>(rows.nodes, line,
                          [values = rows.integers](std::size_t row) { return values[row]; });
  } else if (rows.reals.empty()) {
    scatter<double>(rows.nodes, line, [values = rows.integers](std::size_t row) {
      return static_cast<double>(values[row]);
    });
  } else {
    scatter<double>(rows.nodes, line,
                    [values = rows.reals](std::size_t row) { return values[row]; });
  }
}

}  // namespace kleene
