// Bellman-Ford with Tarjan's subtree disassembly. The tree of best paths is kept as a list in
// preorder. A vertex that improves takes its whole subtree out of the tree, since those values are
// now stale; if the vertex that improves it is in that subtree, the two close a negative cycle.
//
// A cycle stays within a strong component, so the search of the whole graph does too.
#include "engine/negative_cycles.hpp"

#include <fmt/core.h>

#include <cmath>
#include <deque>

#include "core/cancel.hpp"
#include "core/once.hpp"
#include "core/quoted.hpp"
#include "engine/filter_tables.hpp"
#include "graph/graph_data.hpp"
#include "graph/layout_cache.hpp"
#include "graph/strong_components.hpp"
#include "kleene/error.hpp"
#include "language/nfa.hpp"

namespace kleene {
namespace {

/// A vertex is a node in one state of the automaton: `state * node_count + node`.
template <class Weight>
class CycleSearch {
 public:
  CycleSearch(NodeId node_count, u32 most_states, const Control* control)
      : node_count_(node_count),
        root_(node_count * most_states),
        vertices_(std::size_t{root_} + 1),
        control_(control) {}

  /// What earlier searches reached is free of cycles only for as long as the arcs stay the same.
  /// With `components`, only arcs within one are followed.
  void use(const Adjacency& arcs, const Filter& filter, std::span<const NodeId> components = {}) {
    components_ = components;
    arcs_ = &arcs;
    filter_ = filter;
    first_like_search_ = search_ + 1;
  }

  /// A node on a negative cycle that can be reached from `seeds`.
  std::optional<NodeId> find(std::span<const NodeId> seeds) {
    ++search_;
    vertices_[root_] = {.previous = root_, .next = root_};
    for (const NodeId seed : seeds) {
      for_each_vertex(filter_.index.start_states, seed, [&](u32 to) { relax(root_, to, 0); });
    }
    while (!queue_.empty() && !found_) {
      throw_if_cancelled(control_);
      const u32 from = queue_.front();
      queue_.pop_front();
      vertices_[from].queued = false;
      if (vertices_[from].depth != out_of_tree) scan(from);
    }
    return found_;
  }

 private:
  /// Holds any sum of integer weights; rounds float weights less than a back end does.
  using Sum = std::conditional_t<std::is_integral_v<Weight>, __int128_t, long double>;
  static constexpr u32 out_of_tree = ~u32{0};

  struct Vertex {
    Sum value = 0;
    /// Of the arc from the parent.
    Weight weight = 0;
    u32 parent = 0;
    u32 previous = 0;
    u32 next = 0;
    u32 depth = 0;
    u32 search = 0;
    bool queued = false;
  };

  template <class Visit>
  void for_each_vertex(u64 states, NodeId node, Visit visit) const {
    for_each_state(states, [&](u32 state) { visit(node_count_ * state + node); });
  }

  void scan(u32 from) {
    const NodeId tail = from % node_count_;
    const u32 state = from / node_count_;
    const auto& weights = std::get<Array<const Weight>>(arcs_->weights);
    for (EdgeIndex arc = arcs_->offsets[tail]; arc < arcs_->offsets[tail + 1]; ++arc) {
      const NodeId head = arcs_->neighbours[arc];
      if (!components_.empty() && components_[head] != components_[tail]) continue;
      const u32 code = arcs_->codes.empty() ? 0 : arcs_->codes[arc];
      if (std::isinf(weights[arc]) || !filter_.admits(0, tail, head, code)) continue;
      for_each_vertex(filter_.states_after(state, code), head,
                      [&](u32 to) { relax(from, to, weights[arc]); });
    }
  }

  void relax(u32 from, u32 to, Weight weight) {
    Vertex& vertex = vertices_[to];
    Vertex& parent = vertices_[from];
    const Sum value = parent.value + weight;
    if (vertex.search == search_) {
      // Rounding can swallow the gain that a stale vertex waits for, so a tie brings it back too.
      const bool stale = vertex.depth == out_of_tree;
      if (stale ? value > vertex.value : value >= vertex.value) return;
      if (!stale && !take_out(to, from, weight)) return;
    } else if (vertex.search >= first_like_search_) {
      return;
    }
    if (!vertex.queued) queue_.push_back(to);
    vertex = {value, weight, from, from, parent.next, parent.depth + 1, search_, true};
    vertices_[parent.next].previous = to;
    parent.next = to;
  }

  /// Takes the subtree of `top` out of the tree, unless `from` is in it.
  bool take_out(u32 top, u32 from, Weight weight) {
    u32 end = top;
    do {
      if (end == from) {
        note_cycle(top, from, weight);
        return false;
      }
      end = vertices_[end].next;
    } while (vertices_[end].depth > vertices_[top].depth);
    for (u32 at = top; at != end; at = vertices_[at].next) vertices_[at].depth = out_of_tree;
    vertices_[vertices_[top].previous].next = end;
    vertices_[end].previous = vertices_[top].previous;
    return true;
  }

  /// A cycle of floats that weighs nothing can seem to gain by rounding, so it is added up afresh.
  void note_cycle(u32 top, u32 from, Weight weight) {
    Sum total = weight;
    for (u32 at = from; at != top; at = vertices_[at].parent) total += vertices_[at].weight;
    if (total < 0) found_ = top % node_count_;
  }

  NodeId node_count_;
  u32 root_;
  std::vector<Vertex> vertices_;
  const Control* control_;
  const Adjacency* arcs_ = nullptr;
  Filter filter_{};
  std::span<const NodeId> components_;
  std::deque<u32> queue_;
  u32 search_ = 0;
  u32 first_like_search_ = 1;
  std::optional<NodeId> found_;
};

/// Kept with the graph.
struct CycleVerdict {
  Once found;
  bool some = false;
};

template <class Weight>
bool finds_negative_cycle(const GraphData& graph, unsigned threads, const Control* control) {
  const Adjacency& edges = graph.edges;
  const auto components = strong_components_in_parallel(edges, threads, control).of_node;
  const auto& weights = std::get<Array<const Weight>>(edges.weights);
  std::vector<NodeId> suspects;
  for (NodeId tail = 0; tail < graph.node_count; ++tail) {
    for (EdgeIndex edge = edges.offsets[tail]; edge < edges.offsets[tail + 1]; ++edge) {
      if (weights[edge] >= 0 || components[edges.neighbours[edge]] != components[tail]) continue;
      suspects.push_back(tail);
      break;
    }
  }
  if (suspects.empty()) return false;
  CycleSearch<Weight> search(graph.node_count, 1, control);
  search.use(edges, {}, components);
  return search.find(suspects).has_value();
}

template <class Weight>
bool has_negative_cycle(const GraphData& graph, unsigned threads, const Control* control) {
  auto& verdict = graph.derived.get<CycleVerdict>();
  verdict.found.run([&] { verdict.some = finds_negative_cycle<Weight>(graph, threads, control); });
  return verdict.some;
}

bool walk_alike(const Queries& queries, std::size_t left, std::size_t right) {
  return queries.traversal_of(left) == queries.traversal_of(right) &&
         queries.share_barriers(left, right);
}

template <class Weight>
void refuse(const Queries& queries, unsigned threads, const Control* control) {
  const GraphData& graph = *queries.graph().data();
  u32 most_states = 1;
  bool both_ways = false;
  for (const Traversal& traversal : queries.traversals()) {
    most_states = std::max(most_states, traversal.state_count());
    both_ways |= traversal.direction == Direction::undirected;
  }
  // Followed both ways, one negative edge is a cycle already.
  if (!both_ways && !has_negative_cycle<Weight>(graph, threads, control)) return;

  CycleSearch<Weight> search(graph.node_count, most_states, control);
  std::vector<std::shared_ptr<const Layout>> layouts(queries.traversals().size());
  FilterTables tables;
  for (std::size_t query = 0; query < queries.size(); ++query) {
    if (query == 0 || !walk_alike(queries, query - 1, query)) {
      const Traversal& traversal = queries.traversals()[queries.traversal_of(query)];
      auto& layout = layouts[queries.traversal_of(query)];
      const LayoutKey key{
          .direction = traversal.direction, .weights = true, .codes = traversal.codes};
      if (!layout) layout = layout_of(graph, key, threads);
      tables = build_filter(queries, traversal, {&query, 1}, *layout, false);
      search.use(layout->push, tables.filter());
    }
    if (const std::optional<NodeId> node = search.find(queries.seeds(query))) {
      throw NegativeCycle(
          fmt::format(
              "{} reaches a negative cycle through node {}, so its distances have no minimum",
              queries.title(query), in_quotes(queries.graph().id(*node))),
          query, *node);
    }
  }
}

}  // namespace

void refuse_negative_cycles(const Queries& queries, unsigned threads, const Control* control) {
  if (queries.ordered() || queries.kernel() != nullptr) return;
  if (queries.real()) {
    refuse<double>(queries, threads, control);
  } else {
    refuse<i64>(queries, threads, control);
  }
}

}  // namespace kleene
