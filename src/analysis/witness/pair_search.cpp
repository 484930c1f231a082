// Each side is one bit for each vertex, so even a hub's arcs are tested within the cache. No level
// is stored: an arc into a layer comes from no lower than the layer below, so once the layers above
// that one are popped, whatever the side still holds at the arc's other end is in it.
#include "analysis/witness/pair_search.hpp"

#include <algorithm>

#include "analysis/zeroed.hpp"

namespace kleene {
namespace {

/// Whether fewer than `bound` arcs leave these vertices, or enter them.
bool fewer_arcs(const OpenArcs& arcs, std::span<const u32> places, bool leaving, u64 bound) {
  u64 sum = 0;
  return std::ranges::all_of(places, [&](u32 place) {
    return (sum += 1 + arcs.degree(arcs.vertex(place).node, leaving)) < bound;
  });
}

}  // namespace

void PairSearch::Layers::make_room(std::size_t vertex_count) {
  ensure_zeros(bits_, vertex_count / 64 + 1);
}

u64 PairSearch::Layers::bytes() const {
  return bits_.size_bytes() + sizeof(u32) * (places_.capacity() + starts_.capacity());
}

inline void PairSearch::Layers::add(u32 place) {
  if (holds()(place)) return;
  bits_[place / 64] |= u64{1} << place % 64;
  places_.push_back(place);
}

void PairSearch::Layers::pop() {
  for (const u32 place : top()) bits_[place / 64] &= ~(u64{1} << place % 64);
  places_.resize(starts_.back());
  starts_.pop_back();
}

template <class Expand>
void PairSearch::Layers::open_from_top(Expand expand) {
  const u32 first = starts_.back();
  open();
  for (u32 at = first, end = starts_.back(); at < end; ++at) expand(places_[at]);
}

/// Adds a layer to one side. Once it touches the other, only the vertices in touch matter.
template <bool Leaving>
void PairSearch::grow(TightArcs& arcs) {
  Layers& side = Leaving ? forward_ : backward_;
  if (side.top().empty()) throw Error("a reported node has no witness");
  const auto own = side.holds();
  const auto opposite = (Leaving ? backward_ : forward_).holds();
  const auto add = [&](Vertex other, EdgeIndex) {
    const u32 place = arcs.open().place(other);
    side.add(place);
    if (opposite(place)) touching_.push_back(place);
  };
  side.open_from_top([&](u32 from) {
    const Vertex vertex = arcs.open().vertex(from);
    if (touching_.empty()) {
      arcs.for_each<Leaving>(
          vertex, [own](u32 place) { return !own(place); }, add);
    } else {
      arcs.for_each<Leaving>(
          vertex, [=](u32 place) { return opposite(place) && !own(place); }, add);
    }
  });
}

/// Always grows the side that will then have cost less. A top layer is priced only as far as it
/// takes to tell, since the last two are the largest and are never expanded.
void PairSearch::meet(TightArcs& arcs) {
  struct Price {
    u64 arcs = 0;
    std::size_t counted = 0;
  };
  Price out;
  Price in;
  while (touching_.empty()) {
    const bool leaving = out.arcs <= in.arcs;
    Price& price = leaving ? out : in;
    const u64 bound = (leaving ? in : out).arcs;
    const std::span<const u32> top = (leaving ? forward_ : backward_).top();
    while (price.counted < top.size() && price.arcs <= bound) {
      price.arcs += 1 + arcs.open().fetch(arcs.open().vertex(top[price.counted++]).node, leaving);
    }
    if (price.arcs > bound) continue;
    leaving ? grow<true>(arcs) : grow<false>(arcs);
    price.counted = 0;
  }
}

/// Carries the forward side on to the target, over the vertices of shortest walks alone.
void PairSearch::cross(TightArcs& arcs) {
  forward_.pop();
  forward_.open();
  for (const u32 place : touching_) forward_.add(place);
  touching_.clear();
  const OpenArcs& open = arcs.open();
  for (backward_.pop(); backward_.count() > 0; backward_.pop()) {
    u64 arcs_out = 0;
    for (const u32 place : forward_.top()) arcs_out += open.degree(open.vertex(place).node, true);
    if (fewer_arcs(open, backward_.top(), false, arcs_out)) {
      for (const u32 place : backward_.top()) {
        bool entered = false;
        arcs.for_each<false>(open.vertex(place), forward_.holds(),
                             [&](Vertex, EdgeIndex) { entered = true; });
        if (entered) touching_.push_back(place);
      }
      forward_.open();
      for (const u32 place : touching_) forward_.add(place);
      touching_.clear();
    } else {
      forward_.open_from_top([&](u32 place) {
        arcs.for_each<true>(open.vertex(place), backward_.holds(),
                            [&](Vertex head, EdgeIndex) { forward_.add(open.place(head)); });
      });
    }
  }
}

/// Pops the layer of `node`, and reads whichever are fewer: the arcs into it, or those out of the
/// layer below.
Step PairSearch::step_into(TightArcs& arcs, NodeId node, u64 states) {
  const OpenArcs& open = arcs.open();
  forward_.pop();
  Step best;
  const bool from_layer = fewer_arcs(open, forward_.top(), true, open.degree(node, false));
  for_each_state(states, [&](u32 state) {
    const Vertex head{node, state};
    if (!from_layer) {
      return arcs.for_each<false>(head, forward_.holds(), [&](Vertex tail, EdgeIndex edge) {
        best.offer(arcs.step(tail, edge));
      });
    }
    for (const u32 from : forward_.top()) {
      const Vertex tail = open.vertex(from);
      arcs.for_each<true>(
          tail, [goal = open.place(head)](u32 place) { return place == goal; },
          [&](Vertex, EdgeIndex edge) { best.offer(arcs.step(tail, edge)); });
    }
  });
  return best;
}

Witness PairSearch::find(TightArcs& arcs, std::span<const NodeId> seeds, NodeId target) {
  const OpenArcs& open = arcs.open();
  for (Layers* side : {&forward_, &backward_}) {
    side->make_room(open.vertex_count());
    side->open();
  }
  arcs.for_each_start(seeds, [&](Vertex start) { forward_.add(open.place(start)); });
  const u32 goal = open.place({target, 0});
  backward_.add(goal);
  if (forward_.holds()(goal)) touching_.push_back(goal);
  meet(arcs);
  cross(arcs);
  Witness path = arcs.read_back(target, forward_.count() - 1, [&](NodeId node, u64 states) {
    return step_into(arcs, node, states);
  });
  forward_.pop();
  return path;
}

}  // namespace kleene
