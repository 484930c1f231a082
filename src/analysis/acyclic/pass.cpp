// A search in no order expands a node again whenever a walk of more edges improves it, which for a
// critical path is quadratic. In topological order each node is expanded once.
#include "analysis/acyclic/pass.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>

#include "analysis/acyclic/sweeper.hpp"
#include "analysis/host_budget.hpp"
#include "core/parallel.hpp"
#include "engine/rules/fault_check.hpp"
#include "engine/values.hpp"
#include "language/rules/kernel.hpp"

namespace kleene {
namespace {

/// A search repeats its work at most so often on a shallower graph, and has lanes to make up for
/// it.
constexpr u32 least_depth = 256;
/// Of a thread: keys, and the rows of one query. Each word of a cell adds the second.
constexpr u64 bytes_per_vertex = 32;
constexpr u64 bytes_per_word = 24;
/// Answers wait for earlier ones up to these.
constexpr u64 most_rows = 1 << 21;
constexpr std::size_t most_queries = 1 << 14;

/// A failure waits for its turn too, so that the first query to have one is named.
struct Outcome {
  Swept swept{};
  std::exception_ptr failure{};
};

/// The answers of some queries from `first` on. It ends soon after one that may be refused.
std::vector<Outcome> solve_some(std::deque<Sweeper>& sweepers, std::size_t first, std::size_t end,
                                const Control* control, Control* progress) {
  std::vector<Outcome> answers(std::min(end - first, most_queries));
  std::atomic<std::size_t> taken{0};
  std::atomic<u64> rows{0};
  parallel_for(sweepers.size(), 1, static_cast<unsigned>(sweepers.size()), [&](u64 thread, u64) {
    for (std::size_t at = 0; rows < most_rows && (at = taken++) < answers.size();) {
      throw_if_cancelled(control);
      Outcome& answer = answers[at];
      try {
        answer.swept = sweepers[thread].solve(first + at);
      } catch (const InputError&) {
        answer.failure = std::current_exception();
      }
      rows += std::max(answer.swept.nodes.size(), answer.swept.integers.size());
      if (answer.failure || answer.swept.troubled) rows += most_rows;
      if (progress != nullptr) ++progress->queries_done;
    }
  });
  answers.resize(std::min<std::size_t>(taken, answers.size()));
  return answers;
}

void sweep_all(Invocation& call, const Queries& queries, std::deque<Sweeper>& sweepers,
               Harvest harvest, Sink& sink) {
  const Output output = queries.request().output;
  Control* const progress = harvest != Harvest::state_rows ? call.control() : nullptr;
  u64 count = 0;
  std::vector<u64> per_node(harvest == Harvest::per_node ? queries.graph().node_count() : 0);
  for (std::size_t query = 0; query < queries.size();) {
    const std::size_t first = query;
    std::vector<Summary> summaries;
    for (const auto& [found, failure] :
         solve_some(sweepers, first, queries.size(), call.control(), progress)) {
      if (failure) std::rethrow_exception(failure);
      if (found.troubled && queries.kernel() == nullptr) refuse_saturated(queries, query);
      if (found.troubled && harvest != Harvest::state_rows) {
        refuse_lasting_fault(call, queries, query, sweep_or_search);
      }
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
  }
  if (harvest == Harvest::per_node) sink.per_node(per_node);
  if (output == Output::count) sink.count(count);
}

bool walks(const Queries& queries, Direction direction) {
  return std::ranges::count(queries.traversals(), direction, &Traversal::direction) != 0;
}

/// Null unless a sweep suits the queries.
const FlowOrder* order_for(const Queries& queries, const Control* control) {
  const Overrides& forced = queries.request().overrides;
  // Bits and flat states can improve only so often, and an edge never improves a lead. Those do not
  // repay finding the order, which reads the whole graph however little the queries reach.
  const rules::Kernel* kernel = queries.kernel();
  const bool gains = kernel == nullptr || std::ranges::count(kernel->joins, rules::CellJoin::min) >
                                              std::ssize(kernel->leads);
  if (queries.ordered() || !gains || forced.shape || forced.topology ||
      walks(queries, Direction::undirected)) {
    return nullptr;
  }
  const FlowOrder* order = FlowOrder::of(*queries.graph().data(), 0, control);
  return order != nullptr && order->depth() >= least_depth ? order : nullptr;
}

}  // namespace

void sweep_or_search(Invocation& call, const Queries& queries, Harvest harvest, Sink& sink) {
  const GraphData& graph = *queries.graph().data();
  const FlowOrder* order = order_for(queries, call.control());
  if (order == nullptr) return search(call, queries, harvest, sink);
  u64 states = 1;
  for (const Traversal& one : queries.traversals())
    states = std::max<u64>(states, one.state_count());
  const u64 words = queries.kernel() != nullptr ? queries.kernel()->cell_words() : 0;
  const u64 bytes = (bytes_per_vertex + bytes_per_word * words) * states * graph.node_count;
  const unsigned threads = host_threads(call, bytes, queries.size());
  if (threads == 0) return search(call, queries, harvest, sink);

  if (harvest != Harvest::state_rows) {
    call.decisions().notes.emplace_back("the host sweeps a deep graph without cycles in its order");
  }
  const Incidence edges(graph, call.engine().options.threads, walks(queries, Direction::reverse));
  std::deque<Sweeper> sweepers;
  while (sweepers.size() < threads) {
    sweepers.emplace_back(queries, edges, *order, harvest, call.control());
  }
  sweep_all(call, queries, sweepers, harvest, sink);
}

}  // namespace kleene
