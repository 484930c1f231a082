// A back end that solves on the CPU, and that a test can watch and make fail.
#pragma once

#include <functional>

#include "backend/set_system.hpp"
#include "engine/collector.hpp"
#include "engine/invocation.hpp"

namespace kleene::test {

struct Script {
  DeviceKind kind = DeviceKind::cpu;
  /// Called before each batch; it may throw.
  std::function<void(const Job&)> before_solve = [](const Job&) {};
  bool grid_barrier = true;
  int uploads = 0;
  int residents = 0;
  std::vector<LaunchPlan> plans{};
  std::vector<LayoutKey> layouts{};
};

class StandIn : public Backend {
 public:
  explicit StandIn(Script& script) : script_(script), info_(cpu_->info()) {
    info_.kind = script.kind;
    info_.grid_barrier = script.grid_barrier;
    info_.name = "stand-in";
    if (script.kind == DeviceKind::cuda) info_.processors = 100;
  }

  const DeviceInfo& info() const override { return info_; }
  u64 available_bytes() override { return cpu_->available_bytes(); }
  Footprint footprint(const JobSize& size) const override { return cpu_->footprint(size); }
  void release_scratch() override { cpu_->release_scratch(); }

  std::unique_ptr<Resident> upload(std::shared_ptr<const Layout> layout,
                                   Telemetry& telemetry) override {
    ++script_.uploads;
    return std::make_unique<Counted>(script_, layout->key, cpu_->upload(layout, telemetry));
  }

  std::unique_ptr<Solution> solve(Resident& graph, const Job& job, Telemetry& telemetry) override {
    script_.before_solve(job);
    const auto& counted = static_cast<Counted&>(graph);
    script_.plans.push_back(job.plan);
    script_.layouts.push_back(counted.key);
    return cpu_->solve(*counted.inner, job, telemetry);
  }

  NodeId weak_components(Resident& graph, const ComponentsJob& job, Telemetry& telemetry) override {
    return cpu_->weak_components(*static_cast<Counted&>(graph).inner, job, telemetry);
  }

  SetSolution solve_sets(const SetJob& job, Telemetry& telemetry) override {
    return cpu_->solve_sets(job, telemetry);
  }

 private:
  struct Counted : Resident {
    Counted(Script& watcher, LayoutKey layout, std::unique_ptr<Resident> resident)
        : script(watcher), key(layout), inner(std::move(resident)) {
      ++script.residents;
    }
    ~Counted() override { --script.residents; }

    Script& script;
    LayoutKey key;
    std::unique_ptr<Resident> inner;
  };

  Script& script_;
  std::unique_ptr<Backend> cpu_ = make_cpu_backend(1);
  DeviceInfo info_;
};

inline Device::Opener opener(Script& script) {
  return [&script] { return std::make_unique<StandIn>(script); };
}

/// The inside of an engine whose only device follows the script.
inline Engine::State engine_on(Script& script, u64 budget = 0) {
  return {{}, DeviceSet(std::make_shared<Device>(opener(script), budget, 1))};
}

inline Answer searched(Engine::State& engine, const Graph& graph, const Request& request) {
  Invocation call(engine, nullptr);
  Collector collector;
  search(call, Queries(graph, request), harvest_of(request.output), collector);
  return std::move(collector).finish(request.output, request.query_count(),
                                     std::move(call).finish());
}

}  // namespace kleene::test
