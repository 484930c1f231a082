// One back end, and the layouts that it holds.
#pragma once

#include <list>
#include <memory>

#include "backend/backend.hpp"
#include "core/stopwatch.hpp"
#include "kleene/graph.hpp"

namespace kleene {

/// What a piece of work needs on the device.
struct Claim {
  LayoutKey layout{};
  u64 graph_bytes = 0;
  u64 working_bytes = 0;
};

struct ResidentEntry {
  std::weak_ptr<const GraphData> graph;
  std::shared_ptr<const Layout> layout;
  std::unique_ptr<Resident> resident;
  u64 bytes = 0;
};

/// Used by one thread at a time. Layouts that share arrays are each counted in full.
class Residency {
 public:
  explicit Residency(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

  Backend& backend() const { return *backend_; }
  /// What the back end could hold with this graph. Asking a driver is slow, so the figure may be a
  /// second old.
  u64 capacity(const Graph& graph);
  /// An upper bound on what it holds.
  u64 held_bytes() const;

  /// Null if the layout is not resident.
  ResidentEntry* find(const Graph& graph, const LayoutKey& key);
  /// Frees scratch and the least recently used other layouts until the claim fits the budget.
  void make_room(const Graph& graph, const Claim& claim, u64 budget);
  ResidentEntry& upload(const Graph& graph, std::shared_ptr<const Layout> layout, u64 bytes,
                        Telemetry& telemetry);

  void drop(const Graph& graph);
  void drop_dead_graphs();
  /// Scratch too.
  void drop_all();

 private:
  void release_scratch();

  std::unique_ptr<Backend> backend_;
  /// Most recently used first. They die before their back end.
  std::list<ResidentEntry> layouts_;
  /// The largest working set since scratch was last released.
  u64 scratch_bytes_ = 0;
  /// As last seen: what the back end had available, and the layouts that it held.
  u64 available_ = 0;
  u64 layout_bytes_ = 0;
  Stopwatch last_seen_;
};

}  // namespace kleene
