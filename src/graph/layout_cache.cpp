// A layout is one or two sides. The cache remembers each side weakly, and a new side borrows every
// array that a living one with the same rows already has.
#include "graph/layout_cache.hpp"

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "graph/columns.hpp"
#include "graph/graph_data.hpp"
#include "graph/node_order.hpp"
#include "graph/rearrange.hpp"
#include "graph/symmetry.hpp"

namespace kleene {
namespace {

/// Which edges a node's row lists.
enum class Walk { out, in, both };

/// `plain` codes are those of the stored edges; with `Walk::both`, of the row's node as the tail.
enum class Codes { none, plain, flipped };

struct SideKey {
  Walk walk = Walk::out;
  NodeOrder order = NodeOrder::user;
  bool weights = false;
  Codes codes = Codes::none;

  auto operator<=>(const SideKey&) const = default;
};

using Side = std::shared_ptr<const Adjacency>;

struct HeldLayout : Layout {
  Side push_side;
  Side pull_side;
  std::shared_ptr<const Numbering> numbering;
};

enum class Symmetry { unknown, no, yes };

struct Cache {
  /// Held while building, so that two threads never build the same arrays.
  std::mutex mutex;
  std::map<LayoutKey, std::weak_ptr<const Layout>> layouts;
  std::map<SideKey, std::weak_ptr<const Adjacency>> sides;
  std::map<NodeOrder, std::weak_ptr<const Numbering>> numberings;
  /// By whether weights count, and whether labels do.
  std::array<std::array<std::atomic<Symmetry>, 2>, 2> symmetry{};
};

class Builder {
 public:
  Builder(const GraphData& graph, unsigned threads)
      : graph_(graph), cache_(graph.derived.get<Cache>()), threads_(threads) {}

  std::shared_ptr<const Layout> layout(const LayoutKey& key) {
    const std::lock_guard lock(cache_.mutex);
    if (auto held = cache_.layouts[key].lock()) return held;
    auto built = std::make_shared<HeldLayout>();
    built->key = key;
    built->node_count = built->linked_count = graph_.node_count;
    if (needs_transpose(key)) find_symmetry(key.weights, key.codes);
    if (key.order != NodeOrder::user) {
      built->numbering = numbering(key.order);
      built->to_user = built->numbering->to_user;
      built->from_user = built->numbering->from_user;
      built->linked_count = built->numbering->linked_count;
    }
    built->push_side = side(side_key(key, false));
    built->push = *built->push_side;
    if (key.pull) {
      built->pull_side = side(side_key(key, true));
      built->pull = *built->pull_side;
    }
    cache_.layouts[key] = built;
    return built;
  }

  bool is_prepared(const LayoutKey& key) const {
    const std::lock_guard lock(cache_.mutex);
    const auto held = [&](const SideKey& side) { return is_whole(borrow(side), side); };
    return held(side_key(key, false)) && (!key.pull || held(side_key(key, true)));
  }

  LayoutSize size(const LayoutKey& key) const {
    const SideKey push = side_key(key, false);
    return {graph_.edge_count() * (push.walk == Walk::both ? 2 : 1), push == side_key(key, true)};
  }

  bool find_symmetry(bool weights, bool codes) const {
    if (graph_.symmetric) return true;
    auto& known = symmetry(weights, codes);
    if (known == Symmetry::unknown) {
      Adjacency arcs = graph_.edges;
      if (!weights) arcs.weights = {};
      if (!codes) arcs.codes = {};
      known = equals_transpose(arcs, threads_) ? Symmetry::yes : Symmetry::no;
      if (known == Symmetry::yes) symmetry(false, false) = Symmetry::yes;
    }
    return known == Symmetry::yes;
  }

 private:
  static bool needs_transpose(const LayoutKey& key) {
    return key.pull || key.direction != Direction::forward;
  }

  std::atomic<Symmetry>& symmetry(bool weights, bool codes) const {
    return cache_.symmetry[weights && has_weights(graph_.edges) ? 1 : 0]
                          [codes && !graph_.edges.codes.empty() ? 1 : 0];
  }

  bool known_symmetric(bool weights, bool codes) const {
    return graph_.symmetric || symmetry(weights, codes) == Symmetry::yes;
  }

  SideKey side_key(const LayoutKey& key, bool pull) const {
    const bool symmetric = known_symmetric(key.weights, key.codes);
    const bool reverse = key.direction == Direction::reverse;
    SideKey side{Walk::out, key.order, key.weights && has_weights(graph_.edges), Codes::none};
    if (key.direction == Direction::undirected) {
      if (key.codes || !symmetric) side.walk = Walk::both;
      if (key.codes) side.codes = pull ? Codes::flipped : Codes::plain;
      return side;
    }
    if (!symmetric && reverse != pull) side.walk = Walk::in;
    if (key.codes && reverse) side.codes = Codes::flipped;
    if (key.codes && !reverse && !graph_.edges.codes.empty()) side.codes = Codes::plain;
    return side;
  }

  /// The arrays of this side that exist already.
  Adjacency borrow(const SideKey& key) const {
    Adjacency found;
    const auto take = [&](const Adjacency& arcs, Codes codes) {
      found.offsets = arcs.offsets;
      found.neighbours = arcs.neighbours;
      if (key.weights && has_weights(arcs)) found.weights = arcs.weights;
      if (key.codes != Codes::none && key.codes == codes) found.codes = arcs.codes;
    };
    if (key.walk == Walk::out && key.order == NodeOrder::user) take(graph_.edges, Codes::plain);
    for (const auto& [other, weak] : cache_.sides) {
      if (other.walk != key.walk || other.order != key.order) continue;
      if (const Side held = weak.lock()) take(*held, other.codes);
    }
    return found;
  }

  static bool is_whole(const Adjacency& arcs, const SideKey& key) {
    return !arcs.offsets.empty() && has_weights(arcs) == key.weights &&
           (key.codes == Codes::none || arcs.codes.size() == arcs.neighbours.size());
  }

  Side side(const SideKey& key) {
    if (auto held = cache_.sides[key].lock()) return held;
    Adjacency arcs = borrow(key);
    if (!is_whole(arcs, key)) {
      const Adjacency built = build(key);
      if (arcs.offsets.empty()) arcs = built;
      if (!has_weights(arcs)) arcs.weights = built.weights;
      if (arcs.codes.empty()) arcs.codes = built.codes;
    }
    auto held = std::make_shared<const Adjacency>(std::move(arcs));
    cache_.sides[key] = held;
    steps_.push_back(held);
    return held;
  }

  Adjacency build(const SideKey& key) {
    const auto from = [&](Walk walk, NodeOrder order, Codes codes) {
      return *side({walk, order, key.weights, codes});
    };
    if (key.codes == Codes::flipped) {
      const bool all_zero = key.walk != Walk::both && graph_.edges.codes.empty();
      Adjacency arcs = from(key.walk, key.order, all_zero ? Codes::none : Codes::plain);
      arcs.codes = flip_codes(arcs, threads_);
      return arcs;
    }
    if (key.order != NodeOrder::user) {
      const auto order = numbering(key.order);
      return renumber(from(key.walk, NodeOrder::user, key.codes), order->to_user, order->from_user,
                      threads_);
    }
    if (key.walk == Walk::in) return transpose(from(Walk::out, key.order, key.codes), threads_);
    if (key.codes == Codes::none) {
      return concatenate(from(Walk::out, key.order, key.codes),
                         from(Walk::in, key.order, key.codes), threads_);
    }
    const Adjacency in = from(Walk::in, key.order, Codes::flipped);
    Adjacency out = from(Walk::out, key.order, Codes::none);
    out.codes = graph_.edges.codes.empty() ? flip_codes(in, threads_) : graph_.edges.codes;
    return concatenate(out, in, threads_);
  }

  std::shared_ptr<const Numbering> numbering(NodeOrder order) {
    if (auto held = cache_.numberings[order].lock()) return held;
    const bool symmetric = find_symmetry(false, false);
    const auto rows = [&](Walk walk) { return *side({symmetric ? Walk::out : walk}); };
    auto built = std::make_shared<const Numbering>(
        order == NodeOrder::degree ? degree_order(graph_.edges, rows(Walk::in), threads_)
                                   : locality_order(rows(Walk::both), threads_));
    cache_.numberings[order] = built;
    return built;
  }

  const GraphData& graph_;
  Cache& cache_;
  unsigned threads_;
  /// Keeps the sides that others are made from until the layout is whole.
  std::vector<Side> steps_;
};

}  // namespace

std::shared_ptr<const Layout> layout_of(const GraphData& graph, LayoutKey key, unsigned threads) {
  return Builder(graph, threads).layout(key);
}

bool is_prepared(const GraphData& graph, LayoutKey key) {
  return Builder(graph, 1).is_prepared(key);
}

LayoutSize layout_size(const GraphData& graph, LayoutKey key) {
  return Builder(graph, 1).size(key);
}

bool is_symmetric(const GraphData& graph, bool with_weights, unsigned threads) {
  return Builder(graph, threads).find_symmetry(with_weights, false);
}

}  // namespace kleene
