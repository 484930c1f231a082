#include "engine/queries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "core/quoted.hpp"
#include "graph/graph_data.hpp"
#include "kleene/error.hpp"
#include "kleene/plan/names.hpp"
#include "language/rules/compile.hpp"

namespace kleene {
namespace {

/// Back ends number them in 32 bits, with padding for each state.
constexpr u64 most_values = (u64{1} << 32) - (1 << 15);

Traversal traversal_for(const std::optional<std::string>& pattern, bool targets, const Graph& graph,
                        Direction direction) {
  Traversal traversal{.direction = direction, .targets = targets};
  if (pattern) {
    Automaton automaton = compile_pattern(*pattern, graph, direction);
    traversal.direction = automaton.layout;
    traversal.codes = automaton.needs_codes();
    if (!automaton.matches_all()) traversal.automaton = std::move(automaton);
  }
  if (u64{graph.node_count()} * traversal.state_count() > most_values) {
    throw InputError(
        fmt::format("{} nodes in the pattern's {} states are more than the {} values that one "
                    "query can hold; use a shorter pattern",
                    graph.node_count(), traversal.state_count(), most_values));
  }
  return traversal;
}

}  // namespace

Queries::Queries(const Graph& graph, const Request& request, const rules::Compiled* compiled)
    : graph_(graph),
      request_(request),
      compiled_(compiled),
      analysis_(request.rules ? Analysis::reach : request.analysis),
      cut_edges_(*graph.data(), request) {
  if (request.paths && request.output != Output::rows) {
    throw InputError("paths are a column of rows: they cannot go with a summary or a count");
  }
  for (const auto& [pass, on] : request.overrides.passes) parse_pass(pass);
  if (analysis_ == Analysis::distances) {
    const GraphData& data = *graph.data();
    data.require_sound_weights();
    const Number one = std::int64_t{1};
    real_ = data.weight_kind() == WeightKind::real;
    ordered_ = std::visit([](auto least) { return least >= 0; }, data.weight_range.min);
    if (!real_ && data.weight_range.min == one && data.weight_range.max == one) {
      analysis_ = Analysis::hops;
    }
  }
  if (const rules::Kernel* own = kernel()) {
    analysis_ = own->edge_words != 0 ? Analysis::distances : Analysis::hops;
    real_ = own->real;
    ordered_ = own->step.has_value();
  }
  const auto has_params = [](const auto& holder) { return !holder.params.empty(); };
  if (!request.rules && (has_params(request) || std::ranges::any_of(request.queries, has_params))) {
    throw InputError("only rules take params");
  }
  check_nodes(request.sources, "source");
  check(request.restrictions);
  for (std::size_t query = request.sources.size(); query < size(); ++query) {
    naming(query, [&] {
      check_nodes(seeds(query), "source");
      check(explicit_query(query)->restrictions);
    });
  }
  find_traversals();
}

const rules::Kernel* Queries::kernel() const {
  return compiled_ != nullptr ? &compiled_->hoisted.kernel : nullptr;
}

std::string Queries::name(std::size_t query) const {
  const Query* own = explicit_query(query);
  if (own == nullptr) return graph_.id(request_.sources[query]);
  return own->name.empty() ? std::to_string(query) : own->name;
}

std::string Queries::title(std::size_t query) const { return "query " + in_quotes(name(query)); }

void Queries::naming(std::size_t query, const std::function<void()>& check) const {
  try {
    check();
  } catch (const InputError& error) {
    if (explicit_query(query) == nullptr) throw;
    throw InputError(fmt::format("{}: {}", title(query), error.what()));
  }
}

bool Queries::share_barriers(std::size_t left, std::size_t right) const {
  const auto share = [&](auto kind) {
    return &restriction(left, kind) == &restriction(right, kind);
  };
  return share(&Restrictions::labels) && share(&Restrictions::avoid) && share(&Restrictions::cut);
}

void Queries::check_nodes(std::span<const NodeId> nodes, const char* role) const {
  const NodeId count = graph_.data()->node_count;
  for (const NodeId node : nodes) {
    if (node < count) continue;
    throw InputError(fmt::format("unknown {} {}: the graph has {} nodes", role, node, count));
  }
}

void Queries::check(const Restrictions& restrictions) const {
  const auto check_label = [&](LabelId label) {
    if (label < graph_.label_count()) return;
    throw InputError(
        fmt::format("unknown label {}: the graph has {} labels", label, graph_.label_count()));
  };
  if (restrictions.to) check_nodes(*restrictions.to, "target");
  if (restrictions.avoid) check_nodes(*restrictions.avoid, "avoided node");
  if (restrictions.labels) std::ranges::for_each(*restrictions.labels, check_label);
  if (restrictions.limit &&
      std::visit([](auto limit) { return std::isnan(limit); }, *restrictions.limit)) {
    throw InputError("the limit is not a number");
  }
  if (!restrictions.cut) return;
  for (const Cut& cut : *restrictions.cut) {
    check_nodes(std::array{cut.src, cut.dst}, "node of a cut");
    if (cut.label) check_label(*cut.label);
    if (!cut_edges_.named_by(cut).empty()) continue;
    throw InputError(
        fmt::format("cannot cut from {} to {}: the graph stores no such edge{}",
                    in_quotes(graph_.id(cut.src)), in_quotes(graph_.id(cut.dst)),
                    cut.label ? " labelled " + in_quotes(graph_.label_name(*cut.label)) : ""));
  }
}

void Queries::note_needs(Traversal& traversal, const Restrictions& restrictions) const {
  traversal.limits |= restrictions.limit.has_value();
  traversal.codes |= restrictions.labels.has_value() || (kernel() != nullptr && kernel()->two_way);
  if (restrictions.to) traversal.target_bound += restrictions.to->size();
  if (!restrictions.cut) return;
  // Codes tell an edge from its parallels, and from an opposite edge that is walked backwards.
  traversal.codes |= std::ranges::any_of(*restrictions.cut, [&](const Cut& cut) {
    return traversal.direction == Direction::undirected || cut_edges_.spares_a_parallel(cut);
  });
}

void Queries::find_traversals() {
  const Restrictions& shared = request_.restrictions;
  const auto add = [&](const std::optional<std::string>& pattern, bool targets) {
    traversals_.push_back(traversal_for(pattern, targets, graph_, request_.direction));
    note_needs(traversals_.back(), shared);
    return static_cast<u32>(traversals_.size() - 1);
  };
  add(shared.pattern, shared.to.has_value());

  std::map<std::pair<std::optional<std::string_view>, bool>, u32> known;
  explicit_traversals_.reserve(request_.queries.size());
  for (std::size_t query = request_.sources.size(); query < size(); ++query) {
    const Restrictions& own = explicit_query(query)->restrictions;
    const auto& pattern = restriction(query, &Restrictions::pattern);
    const bool targets = own.to || shared.to;
    u32 index = 0;
    if (pattern != shared.pattern || targets != shared.to.has_value()) {
      const auto [entry, fresh] = known.try_emplace({pattern, targets});
      u32& found = entry->second;
      if (fresh) naming(query, [&] { found = add(pattern, targets); });
      index = found;
    }
    explicit_traversals_.push_back(index);
    note_needs(traversals_[index], own);
    traversals_[index].lanes_differ |= own.to || own.labels || own.avoid || own.cut;
  }
}

}  // namespace kleene
