// Each source is a lane. Where the targets are few, they are the lanes instead, and the row of a
// source is its answer.
#include "analysis/closure/rows.hpp"

#include <algorithm>

#include "analysis/closure/sweep.hpp"
#include "analysis/lane_lists.hpp"
#include "core/cancel.hpp"
#include "core/vector_isa.hpp"

namespace kleene {
namespace {

class Lister {
 public:
  Lister(const Condensation& graph, const Adjacency& members, bool proper, Sink& sink)
      : graph_(graph),
        members_(members),
        proper_(proper),
        sink_(sink),
        sweep_(graph.dag),
        unsorted_(static_cast<NodeId>(graph.component_of.size())) {}

  void list(std::size_t first_query, std::span<const NodeId> sources) {
    for (u32 lane = 0; lane < sources.size(); ++lane) {
      sweep_.seed(graph_.component_of[sources[lane]], lane);
    }
    components_.clear();
    sweep_.run([&](NodeId component, const SweepRow&) {
      components_.push_back(component);
      for (const NodeId node : row_of(members_, component)) unsorted_.insert(node);
    });
    nodes_.clear();
    unsorted_.drain([&](NodeId node) { nodes_.push_back(node); });

    for (u32 lane = 0; lane < sources.size(); ++lane) {
      if (lane % 64 == 0) {
        lists_.load(nodes_, [&](NodeId node) {
          return sweep_.row(graph_.component_of[node]).word(lane / 64);
        });
      }
      const NodeId source = sources[lane];
      if (proper_ && !graph_.cyclic[graph_.component_of[source]]) lists_.remove(lane % 64, source);
      lists_.emit(lane % 64, first_query + lane, sink_);
    }
    for (const NodeId component : components_) sweep_.clear(component);
  }

 private:
  const Condensation& graph_;
  const Adjacency& members_;
  bool proper_;
  Sink& sink_;
  Sweep sweep_;
  RisingSet unsorted_;
  std::vector<NodeId> components_;
  std::vector<NodeId> nodes_;
  LaneLists lists_;
};

}  // namespace

void list_reached(const Condensation& graph, const Adjacency& members,
                  std::span<const NodeId> sources, bool proper, Sink& sink,
                  const Control* control) {
  Lister lister(graph, members, proper, sink);
  for (std::size_t first = 0; first < sources.size(); first += sweep_lanes) {
    throw_if_cancelled(control);
    const std::size_t count = std::min<std::size_t>(sweep_lanes, sources.size() - first);
    vectorised([&] { lister.list(first, sources.subspan(first, count)); });
  }
}

void list_reached_targets(const Condensation& graph, std::span<const NodeId> targets,
                          std::span<const NodeId> sources, bool proper, Sink& sink,
                          const Control* control) {
  const std::size_t width = (targets.size() + 63) / 64;
  std::vector<u64> words(width * graph.dag.size());
  const auto row = [&](NodeId component) {
    return std::span(words).subspan(component * width, width);
  };
  for (std::size_t lane = 0; lane < targets.size(); ++lane) {
    row(graph.component_of[targets[lane]])[lane / 64] |= u64{1} << lane % 64;
  }
  for (NodeId component = graph.dag.size(); component-- > 0;) {
    const std::span<u64> own = row(component);
    for (const NodeId next : graph.dag.after(component)) {
      std::ranges::transform(own, row(next), own.begin(), std::bit_or());
    }
  }

  std::vector<NodeId> nodes;
  for (std::size_t query = 0; query < sources.size(); ++query) {
    throw_if_cancelled(control);
    const NodeId component = graph.component_of[sources[query]];
    nodes.clear();
    for (std::size_t word = 0; word < width; ++word) {
      cpu::for_each_bit(row(component)[word],
                        [&](u32 bit) { nodes.push_back(targets[word * 64 + bit]); });
    }
    if (proper && !graph.cyclic[component]) std::erase(nodes, sources[query]);
    if (!nodes.empty()) sink.rows({query, nodes});
  }
}

}  // namespace kleene
