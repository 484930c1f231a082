#include "engine/residency.hpp"

#include <algorithm>

#include "graph/graph_data.hpp"

namespace kleene {
namespace {

/// By owner, not by address: a new graph may lie where a dead one did.
bool is_of(const ResidentEntry& held, const Graph& graph) {
  return !held.graph.owner_before(graph.data()) && !graph.data().owner_before(held.graph);
}

}  // namespace

u64 Residency::capacity(const Graph& graph) {
  if (available_ == 0 || last_seen_.ms() > 1000) {
    available_ = backend_->available_bytes();
    layout_bytes_ = held_bytes() - scratch_bytes_;
    last_seen_ = {};
  }
  if (backend_->info().kind != DeviceKind::cpu) return available_;
  // The host's memory holds the graph already, and a CPU searches it where it lies.
  const Adjacency& stored = graph.data()->edges;
  return available_ +
         std::max<u64>(layout_bytes_, stored.offsets.size_bytes() + stored.neighbours.size_bytes());
}

u64 Residency::held_bytes() const {
  u64 bytes = scratch_bytes_;
  for (const ResidentEntry& held : layouts_) bytes += held.bytes;
  return bytes;
}

ResidentEntry* Residency::find(const Graph& graph, const LayoutKey& key) {
  const auto found = std::ranges::find_if(layouts_, [&](const ResidentEntry& held) {
    return is_of(held, graph) && held.layout->key == key;
  });
  if (found == layouts_.end()) return nullptr;
  layouts_.splice(layouts_.begin(), layouts_, found);
  return &layouts_.front();
}

void Residency::make_room(const Graph& graph, const Claim& claim, u64 budget) {
  ResidentEntry* kept = find(graph, claim.layout);
  if (kept != nullptr) kept->bytes = claim.graph_bytes;
  const auto needed = [&] {
    const u64 growth = std::max(scratch_bytes_, claim.working_bytes) - scratch_bytes_;
    return held_bytes() + growth + (kept != nullptr ? 0 : claim.graph_bytes);
  };
  // Scratch is cheaper to get back than a layout.
  if (needed() > budget && scratch_bytes_ > claim.working_bytes) release_scratch();
  while (needed() > budget && !layouts_.empty() && &layouts_.back() != kept) layouts_.pop_back();
  scratch_bytes_ = std::max(scratch_bytes_, claim.working_bytes);
}

ResidentEntry& Residency::upload(const Graph& graph, std::shared_ptr<const Layout> layout,
                                 u64 bytes, Telemetry& telemetry) {
  std::unique_ptr<Resident> resident = backend_->upload(layout, telemetry);
  layouts_.push_front({graph.data(), std::move(layout), std::move(resident), bytes});
  return layouts_.front();
}

void Residency::drop(const Graph& graph) {
  layouts_.remove_if([&](const ResidentEntry& held) { return is_of(held, graph); });
}

void Residency::drop_dead_graphs() {
  const auto dropped =
      layouts_.remove_if([](const ResidentEntry& held) { return held.graph.expired(); });
  if (dropped > 0 && layouts_.empty()) release_scratch();
}

void Residency::drop_all() {
  layouts_.clear();
  release_scratch();
  available_ = 0;
}

void Residency::release_scratch() {
  backend_->release_scratch();
  scratch_bytes_ = 0;
}

}  // namespace kleene
