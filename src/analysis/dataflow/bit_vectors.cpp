// The textbook's way (Kam and Ullman, 1976): a bit for each fact, and passes in reverse postorder,
// of which control flow takes about as many as its loops nest. A search would move each fact along
// a deep graph by itself, since their fronts never meet.
#include "analysis/dataflow/bit_vectors.hpp"

#include <cstring>
#include <utility>

#include "analysis/flow_order.hpp"
#include "analysis/host_budget.hpp"
#include "analysis/lane_lists.hpp"
#include "analysis/open_arcs.hpp"
#include "analysis/rising_set.hpp"
#include "analysis/zeroed.hpp"
#include "backend/cpu/bit_row.hpp"
#include "core/parallel.hpp"
#include "graph/profile.hpp"

namespace kleene {
namespace {

constexpr u32 lanes = 256;
using Row = cpu::BitRow<lanes / 64>;

/// Of a thread: a row, where its stops are, and the nodes that it lists.
constexpr u64 bytes_per_node = sizeof(Row) + 24;
constexpr std::size_t least_facts = 16;
constexpr double least_depth = 64;
/// A search takes every entry as a seed of every fact that must hold.
constexpr u64 most_seeds = 1 << 22;
/// Streets and other two-way graphs have nearly half, and take too many passes.
constexpr double most_back_share = 0.35;

/// One thread's. It spreads where facts hold, or with `must` where they fail.
class Solver {
 public:
  Solver(const DataflowRequest& request, const OpenArcs& arcs, const FlowOrder& order,
         std::span<const NodeId> entries, const std::vector<bool>& reported)
      : request_(request),
        arcs_(arcs),
        order_(order),
        entries_(entries),
        reported_(reported),
        node_count_(arcs.graph().node_count),
        pending_(node_count_),
        later_(node_count_),
        touched_(node_count_) {}

  void solve(std::span<const Fact> facts, const Control* control) {
    clear();
    fact_count_ = static_cast<u32>(facts.size());
    Row all{};
    for (u32 lane = 0; lane < fact_count_; ++lane) {
      all.set(lane);
      for (const NodeId node : request_.must ? facts[lane].gen : facts[lane].kill) stop(node, lane);
    }
    for (u32 lane = 0; lane < fact_count_; ++lane) {
      Row one{};
      one.set(lane);
      for (const NodeId node : request_.must ? facts[lane].kill : facts[lane].gen) seed(node, one);
    }
    for (const NodeId node : entries_) seed(node, all);
    while (pass(control)) {
    }
    list(request_.must ? all : Row{});
  }

  /// Calls `visit(fact, lists, lane)` for each fact, with the lane of those lists that has its
  /// nodes.
  template <class Visit>
  void for_each_fact(Visit visit) {
    for (u32 lane = 0; lane < fact_count_; ++lane) {
      if (lane % 64 == 0)
        lists_.load(nodes_, [&](NodeId node) { return holds(node).word(lane / 64); });
      visit(lane, lists_, lane % 64);
    }
  }

  void add_per_node(std::span<u64> facts) const {
    for (const NodeId node : nodes_) facts[node] += holds(node).count();
  }

 private:
  Row row(NodeId node) const { return Row::load(&words_[std::size_t{node} * (lanes / 64)]); }
  void store(NodeId node, const Row& bits) {
    std::memcpy(&words_[std::size_t{node} * (lanes / 64)], &bits, sizeof bits);
  }
  Row holds(NodeId node) const { return row(node) ^ flipped_; }
  const Row& stops(NodeId node) const { return stops_[stop_places_[node]]; }

  void clear() {
    ensure_zeros(words_, std::size_t{node_count_} * (lanes / 64));
    ensure_zeros(stop_places_, node_count_);
    for (const NodeId node : dirty_) store(node, {});
    for (const NodeId node : stopping_) stop_places_[node] = 0;
    dirty_.clear();
    stopping_.clear();
    stops_.assign(1, {});
  }

  void stop(NodeId node, u32 lane) {
    if (stop_places_[node] == 0) {
      stop_places_[node] = static_cast<u32>(stops_.size());
      stops_.emplace_back();
      stopping_.push_back(node);
    }
    stops_[stop_places_[node]].set(lane);
  }

  /// A node that both generates and kills a fact has it.
  void seed(NodeId node, const Row& bits) {
    if (gains(node, request_.must ? bits.without(stops(node)) : bits)) {
      pending_.insert(order_.rank(node, request_.direction));
    }
  }

  bool gains(NodeId node, const Row& bits) {
    const Row own = row(node);
    if (!bits.without(own).any()) return false;
    store(node, own | bits);
    touched_.insert(node);
    return true;
  }

  /// Returns whether a back edge has left work for another.
  bool pass(const Control* control) {
    bool again = false;
    pending_.drain([&](NodeId rank) {
      throw_if_cancelled(control);
      const NodeId node = order_.node(rank, request_.direction);
      const Row bits = row(node);
      arcs_.for_each<true>(
          {node, 0}, [](Vertex, EdgeIndex) { return true; },
          [&](Vertex head, EdgeIndex) {
            if (!gains(head.node, bits.without(stops(head.node)))) return;
            const NodeId next = order_.rank(head.node, request_.direction);
            (next > rank ? pending_ : later_).insert(next);
            again = again || next <= rank;
          });
    });
    std::swap(pending_, later_);
    return again;
  }

  void list(const Row& flipped) {
    flipped_ = flipped;
    touched_.drain([&](NodeId node) { dirty_.push_back(node); });
    nodes_.clear();
    const auto consider = [&](NodeId node) {
      if ((reported_.empty() || reported_[node]) && holds(node).any()) nodes_.push_back(node);
    };
    if (request_.must) {
      for (NodeId node = 0; node < node_count_; ++node) consider(node);
    } else {
      for (const NodeId node : dirty_) consider(node);
    }
  }

  Row flipped_{};
  const DataflowRequest& request_;
  const OpenArcs& arcs_;
  const FlowOrder& order_;
  std::span<const NodeId> entries_;
  const std::vector<bool>& reported_;
  NodeId node_count_;
  u32 fact_count_ = 0;

  Array<u64> words_;
  /// The lanes that may not enter a node. The first row is empty.
  std::vector<Row> stops_;
  Array<u32> stop_places_;
  std::vector<NodeId> stopping_;
  /// By rank.
  RisingSet pending_;
  RisingSet later_;
  RisingSet touched_;
  std::vector<NodeId> dirty_;
  /// Those that have a row of the answer.
  std::vector<NodeId> nodes_;
  LaneLists lists_;
};

void solve_all(Invocation& call, const DataflowRequest& request, std::span<Solver> solvers,
               NodeId node_count, Sink& sink) {
  const bool sizes = request.output == Output::summary || request.output == Output::count;
  std::vector<u64> per_node(request.output == Output::per_node ? node_count : 0);
  u64 count = 0;
  for (std::size_t first = 0; first < request.facts.size(); first += solvers.size() * lanes) {
    const std::size_t size = std::min(solvers.size() * lanes, request.facts.size() - first);
    std::vector<Summary> summaries(sizes ? size : 0);
    parallel_for(size, lanes, static_cast<unsigned>(solvers.size()), [&](u64 begin, u64 end) {
      Solver& solver = solvers[begin / lanes];
      solver.solve(std::span(request.facts).subspan(first + begin, end - begin), call.control());
      if (!sizes) return;
      solver.for_each_fact([&](u32 fact, const LaneLists& lists, u32 lane) {
        summaries[begin + fact].reached = lists.count(lane);
      });
    });
    throw_if_cancelled(call.control());
    for (std::size_t begin = 0; begin < size && !sizes; begin += lanes) {
      Solver& solver = solvers[begin / lanes];
      if (request.output == Output::per_node) {
        solver.add_per_node(per_node);
        continue;
      }
      solver.for_each_fact([&](u32 fact, LaneLists& lists, u32 lane) {
        lists.emit(lane, first + begin + fact, sink);
      });
    }
    for (const Summary& summary : summaries) count += summary.reached;
    if (request.output == Output::summary) sink.summaries(first, summaries);
    ++call.report().batches;
    if (call.control() != nullptr) call.control()->queries_done += size;
  }
  if (request.output == Output::per_node) sink.per_node(per_node);
  if (request.output == Output::count) sink.count(count);
}

const FlowOrder* order_of(const GraphData& graph, const Control* control) {
  const double most_back_edges = most_back_share * static_cast<double>(graph.edge_count());
  return FlowOrder::of(graph, static_cast<EdgeIndex>(most_back_edges), control);
}

}  // namespace

bool suits_bit_vectors(const DataflowRequest& request, const GraphData& graph, std::size_t entries,
                       const Control* control) {
  const bool plain = !request.paths && !request.restrictions.limit &&
                     !request.restrictions.pattern && request.direction != Direction::undirected;
  const bool forced = request.overrides.shape || request.overrides.topology;
  if (!plain || forced || request.facts.size() < least_facts || graph.node_count == 0) return false;
  if (profile_of(graph).depth < least_depth && entries * request.facts.size() < most_seeds) {
    return false;
  }
  return order_of(graph, control) != nullptr;
}

bool answer_by_bit_vectors(Invocation& call, const DataflowRequest& request, const Queries& shared,
                           std::span<const NodeId> entries, Sink& sink) {
  const GraphData& graph = *shared.graph().data();
  const unsigned threads = host_threads(call, bytes_per_node * graph.node_count,
                                        (request.facts.size() + lanes - 1) / lanes);
  if (threads == 0) return false;
  call.decisions().notes.emplace_back("the host passes bit vectors along the flow of the graph");

  std::vector<bool> reported;
  if (const auto& to = request.restrictions.to) {
    reported.resize(graph.node_count);
    for (const NodeId node : *to) reported[node] = true;
  }
  const Incidence edges(graph, call.engine().options.threads,
                        request.direction == Direction::reverse);
  OpenArcs arcs(shared, edges);
  arcs.use(0);
  std::vector<Solver> solvers(threads,
                              {request, arcs, *order_of(graph, nullptr), entries, reported});
  solve_all(call, request, solvers, graph.node_count, sink);
  return true;
}

}  // namespace kleene
