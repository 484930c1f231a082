// Times one workload for each pass, with the pass on and off.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/collector.hpp"
#include "engine/invocation.hpp"
#include "kleene/generate.hpp"

namespace kleene {
namespace {

constexpr std::size_t every_node = 0;

struct Trial {
  Pass pass;
  /// The graph on a CPU, empty if the pass is not for one, and on a GPU.
  std::string_view cpu_graph;
  std::string_view gpu_graph;
  std::string_view what;
  std::size_t queries;
  Request request;
};

std::vector<Trial> trials() {
  const Request hops{.analysis = Analysis::hops, .output = Output::summary};
  Request one_by_one = hops;
  one_by_one.overrides.shape = Shape::grid;
  const Request near{.analysis = Analysis::hops, .restrictions = {.limit = std::int64_t{1}}};
  return {{Pass::replay, "", "kron10", "hops", 1, hops},
          {Pass::fusion, "", "kron10", "hops", 1, hops},
          {Pass::compaction, "", "kron20", "rows within one hop", 16, near},
          {Pass::reuse, "", "kron20", "hops", 1, hops},
          {Pass::reorder, "kron18", "kron20", "hops one by one", 16, one_by_one},
          {Pass::transpose, "kron18", "kron20", "hops one by one", 16, one_by_one},
          {Pass::collapse, "road64", "road256", "reach", every_node, {.output = Output::count}}};
}

/// The best of a few runs, after one that pays for whatever the request needs.
double best_ms(Engine::State& engine, const Graph& graph, const Request& request,
               Control* control) {
  constexpr int least_runs = 3;
  constexpr double least_ms = 30;
  const Queries queries(graph, request);
  Invocation preparing(engine, control);
  prepare_search(preparing, queries);
  double best = HUGE_VAL;
  const Stopwatch all;
  for (int run = 0; run < least_runs || all.ms() < least_ms; ++run) {
    const Stopwatch one;
    Invocation call(engine, control);
    Collector collector;
    answer(call, queries, collector);
    best = std::min(best, one.ms());
  }
  return best;
}

}  // namespace

std::vector<PassMeasurement> Engine::tune(Control* control) {
  DeviceSet& own = state_->devices;
  Device* device = own.asked();
  if (device == nullptr) device = own.gpu() != nullptr ? own.gpu() : own.cpu();
  // Held to that one device, whatever "auto" would make of these small workloads.
  State bench{state_->options, DeviceSet(device->shared_from_this())};

  std::vector<PassMeasurement> measurements;
  std::map<std::string_view, GeneratedGraph> graphs;
  for (Trial& trial : trials()) {
    const auto name = device->info().kind == DeviceKind::cpu ? trial.cpu_graph : trial.gpu_graph;
    if (name.empty()) continue;
    if (!graphs.contains(name)) graphs.emplace(name, generate(name));
    const GeneratedGraph& input = graphs.at(name);
    trial.request.sources = input.sources;
    trial.request.sources.resize(std::min(trial.queries, input.sources.size()));
    if (trial.queries == every_node) {
      trial.request.sources.resize(input.graph.node_count());
      std::iota(trial.request.sources.begin(), trial.request.sources.end(), 0);
    }
    const auto time = [&](bool on) {
      trial.request.overrides.passes[std::string(name_of(trial.pass))] = on;
      return best_ms(bench, input.graph, trial.request, control);
    };
    measurements.push_back(
        {.pass = std::string(name_of(trial.pass)),
         .workload = fmt::format("{} x {} on {}", trial.request.sources.size(), trial.what, name),
         .off_ms = time(false),
         .on_ms = time(true)});
  }
  for (const PassMeasurement& measured : measurements) {
    const auto speedup = static_cast<u64>(measured.off_ms / measured.on_ms * no_speedup);
    device->evidence().set(parse_pass(measured.pass), speedup);
  }
  device->evidence().store();
  return measurements;
}

}  // namespace kleene
