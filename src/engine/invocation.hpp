// The inside of an `Engine`, for the analyses that are built on it.
#pragma once

#include <new>

#include "core/cancel.hpp"
#include "core/stopwatch.hpp"
#include "engine/decisions.hpp"
#include "engine/device_set.hpp"
#include "engine/queries.hpp"
#include "kleene/engine.hpp"
#include "runtime/result_cache.hpp"

namespace kleene {

struct Engine::State {
  EngineOptions options;
  DeviceSet devices;
  runtime::ResultCache answers{};
};

/// One public call, from its start to its report. Used by one thread.
class Invocation {
 public:
  Invocation(Engine::State& state, Control* control);

  Engine::State& engine() const { return engine_; }
  Control* control() const { return control_; }
  Report& report() { return report_; }
  Decisions& decisions() { return *decisions_; }

  /// Notes the device that the work runs on, and why.
  Device& use(const DeviceChoice& choice);
  /// Counts memory that was held outside a planned batch, and within a budget of its own.
  void note_memory(u64 bytes);

  /// Stops the clock.
  Report finish() &&;

 private:
  Engine::State& engine_;
  Control* control_;
  Stopwatch stopwatch_;
  Report report_;
  std::shared_ptr<Decisions> decisions_;
};

template <class Work>
Report timed_call(Engine::State& state, Control* control, Work work) try {
  throw_if_cancelled(control);
  Invocation call(state, control);
  work(call);
  return std::move(call).finish();
} catch (const std::bad_alloc&) {
  throw MemoryError("out of host memory");
}

/// Answers a request in the best way there is, the result cache aside. See `analysis/`.
void answer(Invocation& call, const Queries& queries, Sink& sink);

/// Answers a request by searching. `harvest` is `harvest_of` its output, or `state_rows`; the
/// queries of the latter do not count as progress. A sink may call this again.
void search(Invocation& call, const Queries& queries, Harvest harvest, Sink& sink);

/// Readies what `search` would use in a long run of such requests.
void prepare_search(Invocation& call, const Queries& queries);

constexpr Harvest harvest_of(Output output) {
  if (output == Output::rows) return Harvest::rows;
  return output == Output::per_node ? Harvest::per_node : Harvest::tallies;
}

}  // namespace kleene
