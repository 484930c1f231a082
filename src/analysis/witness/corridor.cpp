// Dijkstra's search from both ends, with the answer known. An arc is turned away, mostly by its
// weight alone, once it cannot lie on a path that short.
//
// Only the forward side gives distances, since a sum of floats depends on its order. The backward
// side gives lower bounds on what remains, and where the two sides meet those leave the forward one
// nothing but the best paths to go on along.
#include "analysis/witness/corridor.hpp"

#include <algorithm>
#include <limits>

namespace kleene {
namespace {

/// More than the rounding of 2^32 additions.
constexpr double slack = 1 + 0x1p-19;
/// In arcs read.
constexpr u64 vertex_cost = 16;

template <class Item>
void push(std::vector<Item>& heap, Item item) {
  heap.push_back(item);
  std::ranges::push_heap(heap, std::greater(), &Item::first);
}

template <class Item>
Item pop(std::vector<Item>& heap) {
  std::ranges::pop_heap(heap, std::greater(), &Item::first);
  const Item least = heap.back();
  heap.pop_back();
  return least;
}

}  // namespace

template <class Weight>
class Corridor::Search {
 public:
  Search(Corridor& scratch, const OpenArcs& arcs, const Weight* weights, VertexKeys& keys)
      : forward_(scratch.forward_),
        backward_(scratch.backward_),
        remaining_(scratch.remaining_),
        arcs_(arcs),
        weights_(weights),
        keys_(keys) {}

  u64 run(std::span<const NodeId> seeds, Goal goal) {
    bound_ = goal.distance * slack;
    reach_back(arcs_.place({goal.node, 0}), 0);
    arcs_.for_each_start(seeds, [&](Vertex start) { reach(arcs_.place(start), 0); });
    while (!forward_.empty() && forward_cost_ + backward_cost_ <= goal.allowance) {
      const bool met = value_of(forward_.front().first) + backward_radius() > bound_;
      if (met || forward_cost_ + degree(forward_.front().second, true) <=
                     backward_cost_ + degree(backward_.front().second, false)) {
        step_forward();
      } else {
        step_backward();
      }
    }
    return forward_cost_ + backward_cost_;
  }

 private:
  static double value_of(i64 key) {
    return DistancesOf<Weight>::real ? real_of_key(key) : static_cast<double>(key);
  }
  EdgeIndex degree(u32 place, bool leaving) const {
    return arcs_.degree(arcs_.vertex(place).node, leaving);
  }
  double backward_radius() const {
    return backward_.empty() ? std::numeric_limits<double>::infinity() : backward_.front().first;
  }

  bool may_be_on_time(u32 place, double so_far) const {
    if (so_far + backward_radius() <= bound_) return true;
    const auto found = remaining_.find(place);
    return found != remaining_.end() && so_far + found->second <= bound_;
  }

  void reach(u32 place, i64 key) {
    if (key >= keys_[place]) return;
    keys_.set(place, key);
    push(forward_, {key, place});
    forward_cost_ += vertex_cost;
  }

  void reach_back(u32 place, double distance) {
    auto [known, fresh] = remaining_.try_emplace(place, distance);
    if (!fresh && distance >= known->second) return;
    known.value() = distance;
    push(backward_, {distance, place});
    backward_cost_ += vertex_cost;
  }

  void step_forward() {
    const std::pair<i64, u32> tail = pop(forward_);
    if (tail.first != keys_[tail.second] || !may_be_on_time(tail.second, value_of(tail.first))) {
      return;
    }
    forward_cost_ += degree(tail.second, true);
    const auto extended = [&](EdgeIndex edge) {
      return DistancesOf<Weight>::extend(tail.first, weights_[edge]);
    };
    arcs_.for_each<true>(
        arcs_.vertex(tail.second),
        [&](Vertex head, EdgeIndex edge) {
          const double so_far = value_of(extended(edge));
          return so_far <= bound_ && may_be_on_time(arcs_.place(head), so_far);
        },
        [&](Vertex head, EdgeIndex edge) { reach(arcs_.place(head), extended(edge)); });
  }

  /// A vertex of a best path that is turned away here has been settled by the forward side.
  void step_backward() {
    const std::pair<double, u32> head = pop(backward_);
    if (head.first != remaining_.at(head.second)) return;
    backward_cost_ += degree(head.second, false);
    const double forward_radius = value_of(forward_.front().first);
    const auto extended = [&](EdgeIndex edge) {
      return head.first + static_cast<double>(weights_[edge]);
    };
    arcs_.for_each<false>(
        arcs_.vertex(head.second),
        [&](Vertex, EdgeIndex edge) { return forward_radius + extended(edge) <= bound_; },
        [&](Vertex tail, EdgeIndex edge) { reach_back(arcs_.place(tail), extended(edge)); });
  }

  decltype(Corridor::forward_)& forward_;
  decltype(Corridor::backward_)& backward_;
  decltype(Corridor::remaining_)& remaining_;
  const OpenArcs& arcs_;
  const Weight* weights_;
  VertexKeys& keys_;
  double bound_ = 0;
  u64 forward_cost_ = 0;
  u64 backward_cost_ = 0;
};

u64 Corridor::measure(const OpenArcs& arcs, std::span<const NodeId> seeds, Goal goal,
                      VertexKeys& keys) {
  forward_.clear();
  backward_.clear();
  // Clearing takes time for every bucket, which a run of small searches must not pay each time.
  if (remaining_.bucket_count() > 64 * (remaining_.size() + 4)) remaining_ = decltype(remaining_)();
  remaining_.clear();
  u64 read = 0;
  visit_weights(arcs.graph().edges.weights, [&]<class Weight>(const Array<const Weight>& weights) {
    read = Search<Weight>(*this, arcs, weights.data(), keys).run(seeds, goal);
  });
  return read;
}

u64 Corridor::bytes() const {
  return 16 * (forward_.capacity() + backward_.capacity()) + 24 * remaining_.bucket_count();
}

}  // namespace kleene
