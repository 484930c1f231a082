// One call over several graphs and analyses. Tasks that differ only in their queries become one
// request, so that they share launches, and the tasks of one graph run while it is resident.
#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "engine/queries.hpp"
#include "kleene/engine.hpp"

namespace kleene {
namespace {

/// Totals over a whole request cannot be taken apart again, and its restrictions hold for it alone.
bool can_join(const Request& request) {
  const auto& [to, labels, avoid, cut, limit, pattern] = request.restrictions;
  return (request.output == Output::rows || request.output == Output::summary) &&
         !(to || labels || avoid || cut || limit || pattern || request.rules ||
           !request.params.empty());
}

auto kind_of(const Request& request) {
  const Overrides& forced = request.overrides;
  return std::tie(request.analysis, request.direction, request.output, request.paths, forced.shape,
                  forced.topology, forced.passes);
}

Request joined(std::span<const Task> tasks, std::span<const std::size_t> members) {
  Request whole = tasks[members.front()].request;
  for (const std::size_t member : members.subspan(1)) {
    const Queries part(tasks[member].graph, tasks[member].request);
    for (std::size_t query = 0; query < part.size(); ++query) {
      const Query* own = part.explicit_query(query);
      if (own == nullptr && whole.queries.empty()) {
        whole.sources.push_back(part.seeds(query).front());
        continue;
      }
      whole.queries.push_back(own != nullptr ? *own : Query{.from = {part.seeds(query).front()}});
      whole.queries.back().name = part.name(query);
    }
  }
  return whole;
}

template <class T>
std::vector<T> slice(const std::vector<T>& column, std::size_t first, std::size_t end) {
  if (column.empty()) return {};
  return {column.data() + first, column.data() + end};
}

Answer part_of(const Answer& whole, std::size_t first, std::size_t end) {
  Answer part{.summaries = slice(whole.summaries, first, end), .report = whole.report};
  if (whole.offsets.empty()) return part;
  const std::size_t first_row = whole.offsets[first];
  const std::size_t end_row = whole.offsets[end];
  part.offsets = slice(whole.offsets, first, end + 1);
  for (std::size_t& offset : part.offsets) offset -= first_row;
  part.nodes = slice(whole.nodes, first_row, end_row);
  part.integers = slice(whole.integers, first_row, end_row);
  part.reals = slice(whole.reals, first_row, end_row);
  part.paths = slice(whole.paths, first_row, end_row);
  return part;
}

}  // namespace

std::vector<Answer> Engine::run(std::span<const Task> tasks, Control* control) {
  // By a graph's first task, then by kind; a task that cannot join others is a kind of its own.
  std::map<const GraphData*, std::size_t> first_tasks;
  std::map<std::tuple<std::size_t, decltype(kind_of(Request{})), std::size_t>,
           std::vector<std::size_t>>
      groups;
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    const Request& request = tasks[at].request;
    const std::size_t graph =
        first_tasks.try_emplace(tasks[at].graph.data().get(), at).first->second;
    groups[{graph, kind_of(request), can_join(request) ? tasks.size() : at}].push_back(at);
  }

  std::vector<Answer> answers(tasks.size());
  for (const auto& [key, members] : groups) {
    const Task& first = tasks[members.front()];
    if (members.size() == 1) {
      answers[members.front()] = run(first.graph, first.request, control);
      continue;
    }
    const Answer whole = run(first.graph, joined(tasks, members), control);
    std::size_t done = 0;
    for (const std::size_t member : members) {
      const std::size_t end = done + tasks[member].request.query_count();
      answers[member] = part_of(whole, std::exchange(done, end), end);
    }
  }
  return answers;
}

}  // namespace kleene
