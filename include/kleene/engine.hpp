#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kleene/control.hpp"
#include "kleene/device.hpp"
#include "kleene/graph.hpp"
#include "kleene/query.hpp"
#include "kleene/report.hpp"
#include "kleene/result.hpp"

namespace kleene {

struct EngineOptions {
  /// "cpu", "cuda", "cuda:N" or "auto", which takes a GPU once the work repays starting it.
  /// "cuda" never falls back to the CPU.
  std::string device = "auto";
  /// 0 takes every hardware thread.
  unsigned threads = 0;
  /// What resident graphs and a running batch may hold on the device. 0 takes what is available.
  std::uint64_t memory_bytes = 0;
  /// Answers a small request that is identical to a recent one without solving it again.
  bool result_cache = true;
};

/// `StateRows`, kept.
struct StateColumn {
  std::vector<std::int64_t> integers{};
  std::vector<double> reals{};
  std::vector<Mark> marks{};

  bool operator==(const StateColumn&) const = default;
};

/// A whole answer in memory. Only the members that match the request's `Output` are filled.
struct Answer {
  /// Rows, as columns. Those of query `q` are `offsets[q]` up to `offsets[q + 1]`.
  std::vector<std::size_t> offsets{};
  std::vector<NodeId> nodes{};
  std::vector<std::int64_t> integers{};
  std::vector<double> reals{};
  std::vector<Witness> paths{};
  /// For rules: one for each state.
  std::vector<StateColumn> states{};

  std::vector<Summary> summaries{};
  std::vector<std::uint64_t> per_node{};
  std::uint64_t count = 0;

  Report report{};
};

/// One part of a call that mixes graphs and analyses.
struct Task {
  Graph graph;
  Request request;
};

/// What `Engine::tune` measured for one pass.
struct PassMeasurement {
  std::string pass{};
  std::string workload{};
  double off_ms = 0;
  double on_ms = 0;
};

/// Keeps graphs resident on a device and answers requests over them. Any number of threads may
/// share one engine, and a sink may call it again. A graph leaves the device when its last `Graph`
/// is gone, or when the memory is needed for another.
class Engine {
 public:
  /// Throws an `InputError` for an unknown device name, a `DeviceError` if "cuda" has no GPU.
  explicit Engine(EngineOptions options = {});
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  /// Streams the answer to `sink` in bounded memory. If this throws, what the sink has taken is
  /// incomplete. Bad requests and negative cycles are refused before the sink takes anything.
  Report run(const Graph& graph, const Request& request, Sink& sink, Control* control = nullptr);

  /// Collects the answer in memory.
  Answer run(const Graph& graph, const Request& request, Control* control = nullptr);

  /// One answer for each task, in their order. Tasks over one graph run together, so that each
  /// graph is uploaded once even if they do not all fit at once. Those that differ only in their
  /// queries share batches, and a report.
  std::vector<Answer> run(std::span<const Task> tasks, Control* control = nullptr);

  /// Pays now for the layout, upload and kernel that a long run of such requests would come to use.
  Report prepare(const Graph& graph, const Request& request);

  /// Measures each pass on this engine's device, and stores the evidence in the cache folder for
  /// this and later engines.
  std::vector<PassMeasurement> tune(Control* control = nullptr);

  /// Opaque outside the library.
  struct State;
  State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

/// The CPU, then every GPU that works.
std::vector<DeviceInfo> devices();

}  // namespace kleene
