// Each source is a lane. A sweep gives a row of lanes for each node, and the answer wants the nodes
// of each lane, so the bits of the nodes that were reached are transposed. Where the targets are
// few, they are the lanes instead, and the row of a source is its answer.
#include "analysis/closure/rows.hpp"

#include <algorithm>
#include <array>

#include "analysis/closure/sweep.hpp"
#include "core/cancel.hpp"
#include "core/vector_isa.hpp"

namespace kleene {
namespace {

/// For 64 lanes, one bit for each of 64 nodes.
using Square = std::array<u64, 64>;

/// Swaps the two off-diagonal quarters of ever smaller squares.
void transpose_bits(Square& square) {
  u64 mask = 0xffff'ffff;
#pragma GCC unroll 6
  for (u32 half = 32; half != 0; half /= 2) {
    for (u32 base = 0; base < 64; base += 2 * half) {
      for (u32 at = base; at < base + half; ++at) {
        const u64 differ = (square[at] >> half ^ square[at + half]) & mask;
        square[at] ^= differ << half;
        square[at + half] ^= differ;
      }
    }
    mask ^= mask << half / 2;
  }
}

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
      if (lane % 64 == 0) transpose_word(lane / 64);
      if (proper_) drop_unless_cyclic(sources[lane], lane % 64);
      emit(first_query + lane, lane % 64);
    }
    for (const NodeId component : components_) sweep_.clear(component);
  }

 private:
  void transpose_word(u32 word) {
    squares_.assign((nodes_.size() + 63) / 64, {});
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
      squares_[at / 64][at % 64] = sweep_.row(graph_.component_of[nodes_[at]]).word(word);
    }
    for (Square& square : squares_) transpose_bits(square);
  }

  void drop_unless_cyclic(NodeId source, u32 lane) {
    const auto found = std::ranges::lower_bound(nodes_, source);
    if (found == nodes_.end() || *found != source || graph_.cyclic[graph_.component_of[source]]) {
      return;
    }
    const auto at = static_cast<std::size_t>(found - nodes_.begin());
    squares_[at / 64][lane] &= ~(u64{1} << at % 64);
  }

  void emit(std::size_t query, u32 lane) {
    NodeId* end = buffer_.data();
    for (std::size_t square = 0; square < squares_.size(); ++square) {
      const NodeId* nodes = &nodes_[square * 64];
      for (u64 bits = squares_[square][lane]; bits != 0; bits &= bits - 1) {
        *end++ = nodes[std::countr_zero(bits)];
      }
      const bool full = end + 64 > buffer_.data() + buffer_.size();
      if (full || (square + 1 == squares_.size() && end != buffer_.data())) {
        sink_.rows({query, {buffer_.data(), end}});
        end = buffer_.data();
      }
    }
  }

  const Condensation& graph_;
  const Adjacency& members_;
  bool proper_;
  Sink& sink_;
  Sweep sweep_;
  RisingSet unsorted_;
  std::vector<NodeId> components_;
  std::vector<NodeId> nodes_;
  std::vector<Square> squares_;
  std::vector<NodeId> buffer_ = std::vector<NodeId>(16384);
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
