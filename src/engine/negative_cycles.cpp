// Bellman-Ford with Tarjan's subtree disassembly. The tree of best paths is kept as a list in
// preorder. A vertex that improves takes its whole subtree out of the tree, since those values are
// now stale; if the vertex that improves it is in that subtree, the two close a negative cycle.
#include "engine/negative_cycles.hpp"

#include <fmt/core.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <deque>
#include <ranges>

#include "core/cancel.hpp"
#include "core/quoted.hpp"
#include "engine/filter_tables.hpp"
#include "graph/graph_data.hpp"
#include "graph/layout_cache.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

/// A vertex is a node in one state of the automaton: `state * node_count + node`.
template <class Weight>
class CycleSearch {
 public:
  CycleSearch(NodeId node_count, u32 most_states, const Control* control)
      : node_count_(node_count),
        root_(u64{node_count} * most_states),
        vertices_(root_ + 1),
        control_(control) {}

  /// What earlier searches reached is free of cycles only for as long as the arcs stay the same.
  void use(const Adjacency& arcs, const Filter& filter) {
    arcs_ = &arcs;
    filter_ = filter;
    first_like_search_ = search_ + 1;
  }

  /// A node on a negative cycle that can be reached from `seeds`.
  template <class Seeds>
  std::optional<NodeId> find(const Seeds& seeds) {
    ++search_;
    vertices_[root_] = {.previous = root_, .next = root_};
    for (const NodeId seed : seeds) {
      for_each_vertex(filter_.index.start_states, seed, [&](u64 to) { relax(root_, to, 0); });
    }
    while (!queue_.empty() && !found_) {
      throw_if_cancelled(control_);
      const u64 from = queue_.front();
      queue_.pop_front();
      vertices_[from].queued = false;
      if (vertices_[from].depth != out_of_tree) scan(from);
    }
    return found_;
  }

 private:
  /// Holds any sum of integer weights; rounds float weights less than a back end does.
  using Sum = std::conditional_t<std::is_integral_v<Weight>, __int128_t, long double>;
  static constexpr u64 out_of_tree = ~u64{0};

  struct Vertex {
    Sum value = 0;
    /// Of the arc from the parent.
    Weight weight = 0;
    u64 parent = 0;
    u64 previous = 0;
    u64 next = 0;
    u64 depth = 0;
    u64 search = 0;
    bool queued = false;
  };

  template <class Visit>
  void for_each_vertex(u64 states, NodeId node, Visit visit) const {
    for (; states != 0; states &= states - 1) {
      visit(u64{node_count_} * std::countr_zero(states) + node);
    }
  }

  void scan(u64 from) {
    const auto tail = static_cast<NodeId>(from % node_count_);
    const auto state = static_cast<u32>(from / node_count_);
    const auto& weights = std::get<Array<const Weight>>(arcs_->weights);
    for (EdgeIndex arc = arcs_->offsets[tail]; arc < arcs_->offsets[tail + 1]; ++arc) {
      const NodeId head = arcs_->neighbours[arc];
      const u32 code = arcs_->codes.empty() ? 0 : arcs_->codes[arc];
      if (std::isinf(weights[arc]) || !filter_.admits(0, tail, head, code)) continue;
      for_each_vertex(filter_.states_after(state, code), head,
                      [&](u64 to) { relax(from, to, weights[arc]); });
    }
  }

  void relax(u64 from, u64 to, Weight weight) {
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
  bool take_out(u64 top, u64 from, Weight weight) {
    u64 end = top;
    do {
      if (end == from) {
        note_cycle(top, from, weight);
        return false;
      }
      end = vertices_[end].next;
    } while (vertices_[end].depth > vertices_[top].depth);
    for (u64 at = top; at != end; at = vertices_[at].next) vertices_[at].depth = out_of_tree;
    vertices_[vertices_[top].previous].next = end;
    vertices_[end].previous = vertices_[top].previous;
    return true;
  }

  /// A cycle of floats that weighs nothing can seem to gain by rounding, so it is added up afresh.
  void note_cycle(u64 top, u64 from, Weight weight) {
    Sum total = weight;
    for (u64 at = from; at != top; at = vertices_[at].parent) total += vertices_[at].weight;
    if (total < 0) found_ = static_cast<NodeId>(top % node_count_);
  }

  NodeId node_count_;
  u64 root_;
  std::vector<Vertex> vertices_;
  const Control* control_;
  const Adjacency* arcs_ = nullptr;
  Filter filter_{};
  std::deque<u64> queue_;
  u64 search_ = 0;
  u64 first_like_search_ = 1;
  std::optional<NodeId> found_;
};

/// Kept with the graph.
struct CycleVerdict {
  enum class Known { nothing, none, some };
  std::atomic<Known> known{Known::nothing};
};

template <class Weight>
bool has_negative_cycle(const GraphData& graph, const Control* control) {
  using Known = CycleVerdict::Known;
  std::atomic<Known>& known = graph.derived.get<CycleVerdict>().known;
  if (known == Known::nothing) {
    CycleSearch<Weight> search(graph.node_count, 1, control);
    search.use(graph.edges, {});
    known = search.find(std::views::iota(NodeId{0}, graph.node_count)) ? Known::some : Known::none;
  }
  return known == Known::some;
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
  if (!both_ways && !has_negative_cycle<Weight>(graph, control)) return;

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
