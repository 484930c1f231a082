// With negative weights a search expands a node again whenever a walk of more edges improves it,
// which for a critical path is quadratic. In topological order each node is expanded once.
#include "analysis/acyclic.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "analysis/flow_order.hpp"
#include "analysis/host_budget.hpp"
#include "analysis/open_arcs.hpp"
#include "analysis/rising_set.hpp"
#include "analysis/vertex_keys.hpp"
#include "core/parallel.hpp"
#include "core/vectors.hpp"
#include "engine/values.hpp"

namespace kleene {
namespace {

/// A search repeats its work at most so often on a shallower graph, and has lanes to make up for
/// it.
constexpr u32 least_depth = 256;
/// Of a thread: keys, and the rows of one query.
constexpr u64 bytes_per_vertex = 32;
/// Answers wait for earlier ones up to these.
constexpr u64 most_rows = 1 << 21;
constexpr std::size_t most_queries = 1 << 14;

/// What one query reports.
struct Found {
  Tally tally{};
  bool saturated = false;
  std::vector<NodeId> nodes{};
  std::vector<i64> integers{};
  std::vector<double> reals{};
};

/// One thread's.
class Sweeper {
 public:
  Sweeper(const Queries& queries, const Incidence& edges, const FlowOrder& order, Harvest harvest)
      : queries_(queries),
        order_(order),
        harvest_(harvest),
        arcs_(queries, edges),
        pending_(queries.graph().node_count()),
        reached_(queries.graph().node_count()) {}

  Found solve(std::size_t query) {
    arcs_.use(query);
    keys_.reset(arcs_.vertex_count());
    const Traversal& traversal = queries_.traversals()[queries_.traversal_of(query)];
    Found found;
    visit_weights(arcs_.graph().edges.weights, [&](const auto& weights) {
      found.saturated = !sweep(queries_.seeds(query), traversal, weights.data());
    });
    const std::vector<u32> places = reported(query, traversal);
    tally(places, found.tally);
    if (harvest_ == Harvest::tallies) return found;
    found.nodes = places;
    if (harvest_ == Harvest::per_node) return found;
    for (const u32 place : places) {
      queries_.real() ? found.reals.push_back(real_of_key(keys_[place]))
                      : found.integers.push_back(keys_[place]);
    }
    return found;
  }

 private:
  /// Returns whether every value is exact.
  template <class Weight>
  bool sweep(std::span<const NodeId> seeds, const Traversal& traversal, const Weight* weights) {
    using Program = DistancesOf<Weight>;
    const auto offer = [&](Vertex vertex, i64 key) {
      if (key >= std::min(keys_[arcs_.place(vertex)], Program::unreached)) return;
      keys_.set(arcs_.place(vertex), key);
      pending_.insert(order_.rank(vertex.node, traversal.direction));
    };
    arcs_.for_each_start(seeds, [&](Vertex start) { offer(start, 0); });
    bool exact = true;
    pending_.drain([&](NodeId next) {
      const NodeId node = order_.node(next, traversal.direction);
      reached_.insert(node);
      for (u32 state = 0; state < traversal.state_count(); ++state) {
        const i64 key = keys_[arcs_.place({node, state})];
        if (key == VertexKeys::none) continue;
        exact = exact && (Program::real || std::abs(key) < Program::ceiling);
        arcs_.for_each<true>(
            {node, state}, [](Vertex, EdgeIndex) { return true; },
            [&](Vertex head, EdgeIndex edge) { offer(head, Program::extend(key, weights[edge])); });
      }
    });
    return exact;
  }

  /// Places, in order.
  std::vector<u32> reported(std::size_t query, const Traversal& traversal) {
    std::vector<NodeId> nodes;
    reached_.drain([&](NodeId node) { nodes.push_back(node); });
    const bool every_state = harvest_ == Harvest::state_rows;
    if (const auto& to = queries_.restriction(query, &Restrictions::to); to && !every_state) {
      if (std::exchange(targets_from_, &*to) != &*to) sort_unique(targets_ = *to);
      std::erase_if(nodes,
                    [&](NodeId node) { return !std::ranges::binary_search(targets_, node); });
    }
    const i64 limit = limit_key(queries_, query);
    std::vector<u32> places;
    for (u32 state = 0; state < (every_state ? traversal.state_count() : 1); ++state) {
      for (const NodeId node : nodes) {
        if (const u32 place = arcs_.place({node, state}); keys_[place] <= limit)
          places.push_back(place);
      }
    }
    return places;
  }

  void tally(std::span<const u32> places, Tally& total) const {
    for (const u32 place : places) {
      queries_.real() ? total.note_real(keys_[place]) : total.add_integer(keys_[place]);
    }
    if (!queries_.real()) return;
    const double inverse_scale = 1 / real_scale(bits_as<double>(total.magnitude));
    for (const u32 place : places) total.add_real(keys_[place], inverse_scale);
  }

  const Queries& queries_;
  const FlowOrder& order_;
  Harvest harvest_;
  OpenArcs arcs_;
  VertexKeys keys_;
  /// By the order of the walk.
  RisingSet pending_;
  RisingSet reached_;
  const std::vector<NodeId>* targets_from_ = nullptr;
  std::vector<NodeId> targets_;
};

/// The answers of some queries from `first` on.
std::vector<Found> solve_some(std::span<Sweeper> sweepers, std::size_t first, std::size_t end,
                              const Control* control) {
  std::vector<Found> answers(std::min(end - first, most_queries));
  std::atomic<std::size_t> taken{0};
  std::atomic<u64> rows{0};
  parallel_for(sweepers.size(), 1, static_cast<unsigned>(sweepers.size()), [&](u64 thread, u64) {
    for (std::size_t at = 0; rows < most_rows && (at = taken++) < answers.size();) {
      throw_if_cancelled(control);
      answers[at] = sweepers[thread].solve(first + at);
      rows += answers[at].nodes.size();
    }
  });
  answers.resize(std::min<std::size_t>(taken, answers.size()));
  return answers;
}

void sweep_all(Invocation& call, const Queries& queries, std::span<Sweeper> sweepers,
               Harvest harvest, Sink& sink) {
  const Output output = queries.request().output;
  u64 count = 0;
  std::vector<u64> per_node(harvest == Harvest::per_node ? queries.graph().node_count() : 0);
  for (std::size_t query = 0; query < queries.size();) {
    const std::size_t first = query;
    std::vector<Summary> summaries;
    for (const Found& found : solve_some(sweepers, first, queries.size(), call.control())) {
      if (found.saturated) refuse_saturated(queries, query);
      count += found.tally.reached;
      if (output == Output::summary) summaries.push_back(summary_of(found.tally, queries, query));
      if (harvest == Harvest::per_node) {
        for (const NodeId node : found.nodes) ++per_node[node];
      } else if (!found.nodes.empty()) {
        sink.rows({query, found.nodes, found.integers, found.reals});
      }
      ++query;
    }
    if (!summaries.empty()) sink.summaries(first, summaries);
    ++call.report().batches;
    if (call.control() != nullptr && harvest != Harvest::state_rows) {
      call.control()->queries_done += query - first;
    }
  }
  if (harvest == Harvest::per_node) sink.per_node(per_node);
  if (output == Output::count) sink.count(count);
}

bool walks(const Queries& queries, Direction direction) {
  return std::ranges::count(queries.traversals(), direction, &Traversal::direction) != 0;
}

bool suits(const Queries& queries, const Control* control) {
  const Overrides& forced = queries.request().overrides;
  if (queries.ordered() || queries.kernel() != nullptr || forced.shape || forced.topology ||
      walks(queries, Direction::undirected)) {
    return false;
  }
  const FlowOrder& order = FlowOrder::of(*queries.graph().data(), control);
  return order.back_edges() == 0 && order.depth() >= least_depth;
}

}  // namespace

void sweep_or_search(Invocation& call, const Queries& queries, Harvest harvest, Sink& sink) {
  const GraphData& graph = *queries.graph().data();
  if (!suits(queries, call.control())) return search(call, queries, harvest, sink);
  u64 states = 1;
  for (const Traversal& one : queries.traversals())
    states = std::max<u64>(states, one.state_count());
  const unsigned threads =
      host_threads(call, bytes_per_vertex * states * graph.node_count, queries.size());
  if (threads == 0) return search(call, queries, harvest, sink);

  if (harvest != Harvest::state_rows) {
    call.decisions().notes.emplace_back("the host sweeps a deep graph without cycles in its order");
  }
  const Incidence edges(graph, call.engine().options.threads, walks(queries, Direction::reverse));
  std::vector<Sweeper> sweepers(threads, {queries, edges, FlowOrder::of(graph, nullptr), harvest});
  sweep_all(call, queries, sweepers, harvest, sink);
}

}  // namespace kleene
