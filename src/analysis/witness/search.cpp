// An arc is tight if it adds exactly its weight to the converged distance, so the best paths are
// the walks over tight arcs, and a breadth-first search finds those with the fewest edges.
//
// The search runs from both ends, and always grows the side that has cost less. The forward side is
// shared by all targets of a query, so a few targets cost little, and all of them one pass.
//
// A witness is then read from its target backwards, each time over the lowest input row that comes
// from the level before. All states in which that row can be walked are carried along, so the
// witness does not depend on the form of the automaton.
#include "analysis/witness/search.hpp"

#include <array>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>

#include "graph/columns.hpp"
#include "kleene/error.hpp"
#include "portable/programs.hpp"

namespace kleene {
namespace {

/// No sum of weights has this key.
constexpr i64 no_key = 0x7fff'ffff'ffff'ffff;

template <class T>
Array<T> zeroed(std::size_t count) {
  const std::shared_ptr<void> memory(std::calloc(count, sizeof(T)), std::free);
  if (!memory) throw MemoryError("out of host memory for witnesses");
  return {{static_cast<T*>(memory.get()), count}, memory};
}

}  // namespace

/// Cleared marks that the graph keeps, since touching fresh pages costs more than a short search.
struct WitnessSearch::SpareMarks {
  std::mutex mutex;
  std::array<Array<Marks>, 64> arrays;
  std::size_t count = 0;
};

WitnessSearch::~WitnessSearch() {
  if (marks_.size() != graph_.node_count || std::uncaught_exceptions() > 0) return;
  clear();
  SpareMarks& spare = graph_.derived.get<SpareMarks>();
  const std::lock_guard lock(spare.mutex);
  // Beyond the first, they stay smaller than the list of the edges into each node.
  const bool room = spare.count * marks_.size_bytes() <= 8 * graph_.edge_count();
  if (room && spare.count < spare.arrays.size()) spare.arrays[spare.count++] = std::move(marks_);
}

void WitnessSearch::make_room() {
  const std::size_t count = arcs_.vertex_count();
  if (weighted_ && keys_.size() < count) keys_ = zeroed<i64>(count);
  if (marks_.empty() && count == graph_.node_count) {
    SpareMarks& spare = graph_.derived.get<SpareMarks>();
    const std::lock_guard lock(spare.mutex);
    if (spare.count > 0) marks_ = std::exchange(spare.arrays[--spare.count], {});
  }
  if (marks_.size() < count) marks_ = zeroed<Marks>(count);
}

void WitnessSearch::clear() {
  forget_target();
  for (const Vertex vertex : forward_.visited) marks(vertex).level = 0;
  for (const Step& step : steps_) marks(step.to).step = 0;
  for (const NodeId vertex : keyed_) keys_[vertex] = 0;
  forward_.visited.clear();
  forward_.last_layer = forward_.cost = backward_.cost = 0;
  steps_.clear();
  keyed_.clear();
}

void WitnessSearch::forget_target() {
  for (const Vertex vertex : lent_) marks(vertex).level = 0;
  for (const Vertex vertex : backward_.visited) marks(vertex).depth = 0;
  lent_.clear();
  backward_.visited.clear();
  backward_.last_layer = 0;
}

void WitnessSearch::begin(std::size_t query, std::span<const NodeId> targets,
                          const StateValues& values) {
  arcs_.use(query);
  clear();
  make_room();
  targets_left_ = targets.size();
  keyed_ = values.vertices;
  for (std::size_t at = 0; at < keyed_.size(); ++at) keys_[keyed_[at]] = values.keys[at] ^ no_key;

  arcs_.for_each_start(queries_.seeds(query), [&](Vertex start) {
    // A negative path may lead to a seed, and then no best path starts there.
    const bool at_zero = !weighted_ || keys_[place(start)] == no_key;
    if (at_zero && marks(start).level == 0) add<true>(start, 1);
  });
  // The arcs into the targets will be read in any case.
  for (const NodeId target : targets) backward_.cost += 1 + arcs_.degree(target, false);
}

bool WitnessSearch::is_tight(Vertex tail, Vertex head, EdgeIndex edge) const {
  const i64 before = keys_[place(tail)] ^ no_key;
  const i64 after = keys_[place(head)] ^ no_key;
  if (before == no_key || after == no_key) return false;
  bool tight = false;
  visit_weights(graph_.edges.weights, [&]<class Weight>(const Array<const Weight>& weights) {
    using Program =
        std::conditional_t<std::is_floating_point_v<Weight>, RealDistances, WideDistances<Weight>>;
    tight = Program::extend(before, weights[edge]) == after;
  });
  return tight;
}

/// Calls `visit(other, edge)` for each open and tight arc whose other vertex is `wanted`.
template <bool Leaving, class Wanted, class Visit>
void WitnessSearch::for_each_arc(Vertex vertex, Wanted wanted, Visit visit) {
  arcs_read_ += 1 + arcs_.degree(vertex.node, Leaving);
  const auto wanted_and_tight = [&](Vertex other, EdgeIndex edge) {
    if (!wanted(marks(other))) return false;
    return !weighted_ || (Leaving ? is_tight(vertex, other, edge) : is_tight(other, vertex, edge));
  };
  arcs_.for_each<Leaving>(vertex, wanted_and_tight, visit);
}

template <bool Leaving>
void WitnessSearch::add(Vertex vertex, u32 distance) {
  Side& side = Leaving ? forward_ : backward_;
  (Leaving ? marks(vertex).level : marks(vertex).depth) = distance;
  side.visited.push_back(vertex);
  side.cost += 1 + arcs_.degree(vertex.node, Leaving);
}

/// Adds a layer to one side, and says whether it touches the other. Of a layer that does, only the
/// vertices in touch matter, unless a later target will go on from it.
template <bool Leaving>
bool WitnessSearch::grow() {
  constexpr u32 Marks::*own = Leaving ? &Marks::level : &Marks::depth;
  constexpr u32 Marks::*opposite = Leaving ? &Marks::depth : &Marks::level;
  Side& side = Leaving ? forward_ : backward_;
  const std::size_t end = side.visited.size();
  if (side.last_layer == end) throw Error("a reported node has no witness");
  const u32 distance = marks(side.visited.back()).*own + 1;
  const bool whole = Leaving && targets_left_ > 0;
  bool met = false;
  const auto wanted = [&](const Marks& other) {
    return (whole || !met || other.*opposite != 0) && other.*own == 0;
  };
  for (; side.last_layer < end; ++side.last_layer) {
    for_each_arc<Leaving>(side.visited[side.last_layer], wanted, [&](Vertex other, EdgeIndex) {
      add<Leaving>(other, distance);
      met = met || marks(other).*opposite != 0;
    });
  }
  return met;
}

/// Gives a level to every vertex on a shortest walk to `goal`.
void WitnessSearch::meet(Vertex goal) {
  add<false>(goal, 1);
  while (!(forward_.cost <= backward_.cost ? grow<true>() : grow<false>())) {
  }
  // The sides first touch in their last layers.
  const u32 sum = marks(forward_.visited.back()).level + marks(backward_.visited.back()).depth;
  for (std::size_t at = backward_.last_layer; at-- > 0;) {
    const Vertex vertex = backward_.visited[at];
    const u32 level = sum - marks(vertex).depth;
    if (!enters_from(vertex, level - 1)) continue;
    marks(vertex).level = level;
    lent_.push_back(vertex);
  }
}

bool WitnessSearch::enters_from(Vertex vertex, u32 level) {
  bool found = false;
  for_each_arc<false>(
      vertex, [&](const Marks& other) { return !found && other.level == level; },
      [&](Vertex, EdgeIndex) { found = true; });
  return found;
}

/// Remembered, or every path through a hub would read all its arcs.
WitnessSearch::Step WitnessSearch::step_into(Vertex vertex) {
  Marks& own = marks(vertex);
  if (own.step != 0) return steps_[own.step - 1];
  Step best{vertex};
  for_each_arc<false>(
      vertex, [&](const Marks& other) { return other.level == own.level - 1; },
      [&](Vertex other, EdgeIndex edge) {
        best.offer(
            {vertex, other.node, arcs_.label(edge), graph_.input_row(edge), u64{1} << other.state});
      });
  steps_.push_back(best);
  own.step = static_cast<u32>(steps_.size());
  return best;
}

Witness WitnessSearch::path_to(NodeId target) {
  const Vertex goal{target, 0};
  forget_target();
  --targets_left_;
  if (marks(goal).level == 0) meet(goal);

  const std::size_t length = marks(goal).level - 1;
  Witness path{std::vector<NodeId>(length + 1, target), std::vector<EdgeIndex>(length),
               std::vector<LabelId>(graph_.labels.size() == 0 ? 0 : length)};
  u64 states = 1;
  for (std::size_t at = length; at-- > 0;) {
    Step best{};
    for_each_state(states, [&](u32 state) { best.offer(step_into({path.nodes[at + 1], state})); });
    path.nodes[at] = best.from;
    path.edges[at] = best.row;
    if (!path.labels.empty()) path.labels[at] = best.label;
    states = best.from_states;
  }
  return path;
}

}  // namespace kleene
