#include "kleene/engine.hpp"

#include "engine/answer_cache.hpp"
#include "engine/collector.hpp"
#include "engine/invocation.hpp"
#include "engine/negative_cycles.hpp"
#include "engine/rules/run.hpp"
#include "runtime/devices.hpp"

namespace kleene {

Engine::Engine(EngineOptions options) : state_(new State{options, DeviceSet(options)}) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

Report Engine::run(const Graph& graph, const Request& request, Sink& sink, Control* control) {
  return timed_call(*state_, control, [&](Invocation& call) {
    if (request.rules) return RuleRun(graph, request, state_->options.threads).answer(call, sink);
    const auto solve = [&](Sink& into) { answer(call, Queries(graph, request), into); };
    if (sink.device_matrix() != nullptr || !state_->options.result_cache) {
      solve(sink);
    } else if (answer_through(state_->answers, graph, request, sink, std::cref(solve))) {
      ++call.report().telemetry.result_cache_hits;
      if (control != nullptr) control->queries_done += request.query_count();
    }
  });
}

Answer Engine::run(const Graph& graph, const Request& request, Control* control) {
  Collector collector;
  Report report = run(graph, request, collector, control);
  Answer answer =
      std::move(collector).finish(request.output, request.query_count(), std::move(report));
  if (request.rules && request.output == Output::rows)
    answer.states.resize(request.rules->states().size());
  return answer;
}

Report Engine::prepare(const Graph& graph, const Request& request) {
  return timed_call(*state_, nullptr, [&](Invocation& call) {
    call.decisions().forced = request.overrides;
    if (request.rules)
      return prepare_search(call, RuleRun(graph, request, state_->options.threads).queries());
    const Queries queries(graph, request);
    refuse_negative_cycles(queries, state_->options.threads, nullptr);
    prepare_search(call, queries);
  });
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> found = runtime::list_gpus();
  found.insert(found.begin(), make_cpu_backend(0)->info());
  return found;
}

}  // namespace kleene
