#include "analysis/closure/pass.hpp"

#include <algorithm>
#include <array>

#include "analysis/acyclic/pass.hpp"
#include "analysis/closure/closure.hpp"
#include "analysis/host_budget.hpp"
#include "graph/graph_data.hpp"

namespace kleene {
namespace {

/// For each node and arc: finding the components, and what follows where intervals suffice.
constexpr double collapse_ns = 30;
/// Fewer sources are one quick search in any shape.
constexpr std::size_t least_sources = 64;
/// Sizes may cost a lane for each reported node, however few the sources are.
constexpr u64 most_nodes_per_source = 16;

std::string_view unsuited(const Queries& queries) {
  const Request& request = queries.request();
  if (request.overrides.shape || request.overrides.topology) return "a way of searching is forced";
  const auto& to = request.restrictions.to;
  const u64 reported = to ? to->size() : queries.graph().node_count();
  const bool sizes = request.output == Output::summary || request.output == Output::count;
  if (queries.size() < least_sources ||
      (sizes && reported > most_nodes_per_source * queries.size())) {
    return "too few sources";
  }
  return {};
}

PassVerdict judge(Invocation& call, const Queries& queries, u64 budget) {
  if (const std::string_view obstacle = closure_obstacle(queries); !obstacle.empty()) {
    return {false, obstacle};
  }
  if (closure_bytes(queries) > budget) return {false, "no room"};

  const DeviceSet& devices = call.engine().devices;
  Device& device = devices.asked() != nullptr ? *devices.asked() : *devices.cpu();
  PassOffer offer{.pass = Pass::collapse, .unsuited = unsuited(queries)};
  PassDemand demand{.queries = static_cast<double>(queries.size())};
  if (offer.unsuited.empty()) {
    const Search search = search_of(queries, {.query_count = queries.size()}, {});
    double search_ns =
        choose_strategy(search, device.info().kind, device.info().processors, {}, {}).total_ns;
    offer.cost_ns = collapse_ns * static_cast<double>(search.profile.node_count + search.arc_count);
    // The estimate flatters a search from most nodes, on many processors above all: each batch
    // takes as many rounds as its deepest source, and a GPU has a kernel to load.
    if (2 * queries.size() >= search.profile.node_count) {
      search_ns = std::max(search_ns, 2 * offer.cost_ns);
    }
    demand.query_ns =
        search_ns / demand.queries * no_speedup /
        static_cast<double>(std::max<u64>(device.evidence().speedup(Pass::collapse), 1));
  }
  return choose_passes({&offer, 1}, demand, device.evidence(),
                       queries.request().overrides)[Pass::collapse];
}

}  // namespace

void collapse_or_search(Invocation& call, const Queries& queries, Sink& sink) {
  const EngineOptions& options = call.engine().options;
  const u64 budget = host_budget(options);
  PassVerdict& verdict = call.decisions().passes[Pass::collapse];
  if (queries.analysis() == Analysis::reach) verdict = judge(call, queries, budget);
  if (!verdict.on)
    return sweep_or_search(call, queries, harvest_of(queries.request().output), sink);

  call.decisions().notes.emplace_back("strong components are collapsed on the host");
  ClosureMeans means{budget, options.threads, call.control()};
  call.note_memory(answer_by_closure(queries, sink, means));
  ++call.report().batches;
  if (call.control() != nullptr) call.control()->queries_done += queries.size();
}

}  // namespace kleene
