// Witnesses of one length are ordered by their last input row, then the row before, and so on. Read
// from the target that is the order of a dictionary, so the witness of a vertex is one arc and then
// the witness of another, and a breadth-first search backwards can rank each layer by the last.
#include "analysis/witness/target_tree.hpp"

#include <algorithm>
#include <queue>
#include <utility>

#include "core/cancel.hpp"
#include "graph/columns.hpp"
#include "kleene/error.hpp"
#include "portable/programs.hpp"

namespace kleene {

bool TargetTree::suits(const Queries& queries) {
  const Request& request = queries.request();
  return request.restrictions.to && queries.traversals().size() == 1 &&
         !queries.traversals().front().lanes_differ && !queries.real() && queries.ordered();
}

TargetTree::TargetTree(const Queries& queries, const OpenArcs& arcs, NodeId target,
                       const Control* control)
    : graph_(*queries.graph().data()), arcs_(arcs), links_(arcs.vertex_count()) {
  const Vertex goal{target, 0};
  if (queries.analysis() != Analysis::distances) {
    link(
        goal, [](Vertex, Vertex, EdgeIndex) { return true; }, control);
    return;
  }
  const auto weight_of = [&](EdgeIndex edge) {
    i64 weight = 0;
    visit_weights(graph_.edges.weights,
                  [&](const auto& all) { weight = static_cast<i64>(all[edge]); });
    return weight;
  };
  const auto is_tight = [&](Vertex tail, Vertex head, EdgeIndex edge) {
    return distances_[arcs_.place(tail)] == distances_[arcs_.place(head)] + weight_of(edge);
  };
  measure(goal, weight_of, control);
  link(goal, is_tight, control);
}

/// Dijkstra's search. No reported distance is as large as the bound, so that stands for unreached.
template <class Weight>
void TargetTree::measure(Vertex goal, Weight weight_of, const Control* control) {
  struct Waiting {
    i64 distance;
    Vertex vertex;
    bool operator<(const Waiting& other) const { return distance > other.distance; }
  };
  distances_.assign(links_.size(), integer_weight_bound);
  distances_[arcs_.place(goal)] = 0;
  std::priority_queue<Waiting> queue;
  for (queue.push({0, goal}); !queue.empty();) {
    throw_if_cancelled(control);
    const Waiting head = queue.top();
    queue.pop();
    if (head.distance != distances_[arcs_.place(head.vertex)]) continue;
    arcs_.for_each<false>(
        head.vertex,
        [&](Vertex tail, EdgeIndex edge) {
          const i64 gap = distances_[arcs_.place(tail)] - head.distance;
          return gap > 0 && weight_of(edge) < gap;
        },
        [&](Vertex tail, EdgeIndex edge) {
          queue.push({distances_[arcs_.place(tail)] = head.distance + weight_of(edge), tail});
        });
  }
}

template <class Tight>
void TargetTree::link(Vertex goal, Tight is_tight, const Control* control) {
  struct Found {
    std::pair<u32, EdgeIndex> order;
    Vertex vertex;
  };
  std::vector<Found> layer{{{}, goal}};
  std::vector<Found> before;
  // The rank of each vertex's next one. Ranks only rise, so one test turns nearly every arc away.
  std::vector<u32> next_ranks(links_.size(), ~0U);
  next_ranks[arcs_.place(goal)] = 0;
  links_[arcs_.place(goal)] = {.length = 1, .rank = 1};
  for (u32 length = 2, ranked = 1; !layer.empty(); ++length, layer.swap(before)) {
    throw_if_cancelled(control);
    before.clear();
    for (const Found& found : layer) {
      const Vertex head = found.vertex;
      const u32 rank = links_[arcs_.place(head)].rank;
      const auto may_follow = [&](Vertex tail, EdgeIndex edge) {
        return next_ranks[arcs_.place(tail)] >= rank && is_tight(tail, head, edge);
      };
      arcs_.for_each<false>(head, may_follow, [&](Vertex tail, EdgeIndex edge) {
        Link& own = links_[arcs_.place(tail)];
        if (own.length == 0) {
          before.push_back({{}, tail});
        } else if (graph_.input_row(own.edge) <= graph_.input_row(edge)) {
          return;
        }
        own = {.length = length, .next = head, .edge = edge};
        next_ranks[arcs_.place(tail)] = rank;
      });
    }
    for (Found& found : before) {
      const std::size_t at = arcs_.place(found.vertex);
      found.order = {next_ranks[at], graph_.input_row(links_[at].edge)};
    }
    std::ranges::sort(before, {}, &Found::order);
    // The states of one node may share a witness, and so a rank.
    for (std::size_t at = 0; at < before.size(); ++at) {
      if (at == 0 || before[at].order != before[at - 1].order) ++ranked;
      links_[arcs_.place(before[at].vertex)].rank = ranked;
    }
  }
}

Witness TargetTree::path_from(std::span<const NodeId> seeds) const {
  const auto order = [&](Vertex start) {
    const std::size_t at = arcs_.place(start);
    return std::pair(distances_.empty() ? 0 : distances_[at], links_[at].rank);
  };
  std::optional<Vertex> best;
  arcs_.for_each_start(seeds, [&](Vertex start) {
    if (links_[arcs_.place(start)].length == 0) return;
    if (!best || order(start) < order(*best)) best = start;
  });
  if (!best) throw Error("a reported node has no witness");

  const Link* link = &links_[arcs_.place(*best)];
  const std::size_t length = link->length - 1;
  Witness path = arcs_.blank_witness(length, best->node);
  for (std::size_t at = 0; at < length; ++at, link = &links_[arcs_.place(link->next)]) {
    path.nodes[at + 1] = link->next.node;
    path.edges[at] = graph_.input_row(link->edge);
    if (!path.labels.empty()) path.labels[at] = arcs_.label(link->edge);
  }
  return path;
}

}  // namespace kleene
