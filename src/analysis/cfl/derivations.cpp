// A shortest derivation needs a length for every pair of an entry and a place, which is billions on
// a dense graph. Heights come with the sets for nothing, and are enough: a passage of some height
// has a route through lower ones only, so explaining each by such a route comes to an end.
#include "analysis/cfl/derivations.hpp"

#include <fmt/core.h>

#include "core/quoted.hpp"
#include "kleene/cfl.hpp"
#include "kleene/error.hpp"

namespace kleene::grammar {
namespace {

/// Rows go on once their witnesses have this many nodes.
constexpr std::size_t piece_nodes = 1U << 16;

}  // namespace

Derivations::Derivations(const Walks& walks, const Calls& calls, const Queries& queries,
                         const Means& means, Sink& next)
    : walks_(walks), calls_(calls), queries_(queries), means_(means), next_(next) {}

u64 Derivations::length_of(const Route& route) const {
  u64 length = 0;
  for (const auto& [arc, passage] : route.steps) {
    length += arc != nullptr ? 1 : insides_.at(passage).length.value_or(0);
  }
  return std::min<u64>(length, max_cfl_witness_edges + 1);
}

/// Depth first, on a stack of its own so that depth is no danger.
void Derivations::explain_passages(const Route& route) {
  std::vector<Passage> pending;
  const auto push_passages = [&](const Route& outer) {
    for (const auto& [arc, passage] : outer.steps) {
      if (arc == nullptr) pending.push_back(passage);
    }
  };
  for (push_passages(route); !pending.empty();) {
    const Passage passage = pending.back();
    auto [found, fresh] = insides_.try_emplace(passage);
    Inside& inside = found.value();
    if (!fresh) {
      if (!inside.length) inside.length = length_of(inside.route);
      pending.pop_back();
      continue;
    }
    inside.route = RouteSearch(walks_, calls_, {&passage.entry, 1}, passage.height).to(passage.end);
    push_passages(inside.route);
    bytes_ += 4 * sizeof(Inside) + inside.route.steps.capacity() * sizeof(Route::Step);
    means_.check(calls_.bytes() + bytes_, "the witnesses");
  }
}

Witness Derivations::unwind(const Route& route) const {
  const GraphData& graph = *queries_.graph().data();
  Witness witness{{route.first}, {}, {}};
  for (std::vector<std::span<const Route::Step>> rests{route.steps}; !rests.empty();) {
    if (rests.back().empty()) {
      rests.pop_back();
      continue;
    }
    const auto& [arc, passage] = rests.back().front();
    rests.back() = rests.back().subspan(1);
    if (arc != nullptr) {
      witness.nodes.push_back(arc->head);
      witness.edges.push_back(graph.input_row(arc->edge));
      witness.labels.push_back(arc->code / 2);
    } else if (const Inside& inside = insides_.at(passage); inside.length != 0U) {
      // The derivation of no edges may be of any size.
      rests.emplace_back(inside.route.steps);
    }
  }
  return witness;
}

Witness Derivations::witness(NodeId node) {
  const Route route = search_.value().to(node);
  explain_passages(route);
  if (length_of(route) > max_cfl_witness_edges) {
    throw InputError(fmt::format("the witness by which {} reaches {} has more than {} edges",
                                 queries_.title(query_), in_quotes(queries_.graph().id(node)),
                                 max_cfl_witness_edges));
  }
  return unwind(route);
}

void Derivations::rows(const Rows& rows) {
  if (!search_ || query_ != rows.query) {
    query_ = rows.query;
    std::vector<Place> starts;
    for (const NodeId seed : queries_.seeds(query_)) starts.push_back(walks_.start(seed));
    search_.emplace(walks_, calls_, starts, ~u64{0});
  }
  std::vector<Witness> paths;
  for (auto nodes = rows.nodes; !nodes.empty(); nodes = nodes.subspan(paths.size())) {
    paths.clear();
    for (std::size_t held = 0; held < piece_nodes && paths.size() < nodes.size();) {
      held += paths.emplace_back(witness(nodes[paths.size()])).nodes.size();
    }
    means_.check(calls_.bytes() + bytes_, "the witnesses");
    next_.rows({.query = query_, .nodes = nodes.first(paths.size()), .paths = paths});
  }
}

}  // namespace kleene::grammar
