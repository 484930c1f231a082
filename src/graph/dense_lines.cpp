#include "graph/dense_lines.hpp"

#include <algorithm>
#include <limits>

#include "kleene/error.hpp"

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
                       WeightKind values, std::span<const StateInfo> states)
    : columns_(targets ? targets->size() : node_count), cells_(values) {
  if (!states.empty()) {
    join_ = states[0].join;
    // Only under these joins does a node that is not reached have a plain value.
    if (states.size() > 1 || join_ == Join::flat || join_ == Join::all) {
      throw InputError("a matrix holds one state, joined by min, max or `or`: take others as rows");
    }
    if (states[0].type == ValueType::bits && values == WeightKind::none)
      cells_ = WeightKind::integer;
  }
  if (!targets) return;
  for (const NodeId node : *targets) targets_.emplace_back(node, targets_.size());
  std::ranges::sort(targets_);
}

void DenseLines::clear(void* line) const {
  const auto fill = [&]<class Cell>(Cell least, Cell greatest) {
    const Cell identity = join_ == Join::min ? greatest : (join_ == Join::max ? least : Cell{});
    std::fill_n(static_cast<Cell*>(line), columns_, identity);
  };
  if (cells_ == WeightKind::real) {
    fill(-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity());
  } else if (cells_ == WeightKind::integer) {
    fill(std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max());
  } else {
    fill(false, false);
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
  const auto integers = rows.states.empty() ? rows.integers : rows.states[0].integers;
  const auto reals = rows.states.empty() ? rows.reals : rows.states[0].reals;
  if (cells_ == WeightKind::none) {
    scatter<bool>(rows.nodes, line,
                  [=](std::size_t row) { return integers.empty() || integers[row] != 0; });
  } else if (cells_ == WeightKind::integer) {
    scatter<std::int64_t>(rows.nodes, line, [=](std::size_t row) { return integers[row]; });
  } else if (reals.empty()) {
    scatter<double>(rows.nodes, line,
                    [=](std::size_t row) { return static_cast<double>(integers[row]); });
  } else {
    scatter<double>(rows.nodes, line, [=](std::size_t row) { return reals[row]; });
  }
}

}  // namespace kleene
