// The method. Times are wall clock, from a call to its return, with the graph resident, the kernel
// compiled and the result cache off. Every timed answer is verified off the clock.
#pragma once

#include <functional>
#include <optional>

#include "figure.hpp"
#include "kleene/engine.hpp"
#include "subject.hpp"

namespace kleene::bench {

struct Bench {
  const Settings& settings;
  Engine& engine;
};

struct Workload {
  std::string name;
  Graph graph;
  Request request;
  /// Time each source as a call of its own, and take the median over them.
  bool one_at_a_time = false;
  /// If set, the figure is given as a multiple of this request's time.
  std::optional<Request> plain{};
  /// What a query's summary should be, where that is not simply its serial solution.
  std::function<Summary(const Query&)> expected{};
  /// Stands in for `Engine::run`.
  std::function<Answer(const Request&, Control*)> run{};
};

/// Times it, and sweeps the forced choices that the settings ask for.
void measure(Bench& bench, const Subject& subject, const Workload& workload);

}  // namespace kleene::bench
