// The rule that picks each round's topology. It includes nothing, so that the host planner, the CPU
// loops and the GPU kernels all compile this one text.
#pragma once

namespace kleene {

/// Presets of the push and pull operators. All give the same answer.
enum class Topology : unsigned {
  warp_sparse,  ///< one block or thread owns a tiny frontier; no barrier across the device
  sparse,       ///< edge-balanced push from a bounded queue
  hybrid,       ///< push from a bitmap
  dense,        ///< pull with early exit
  block_dense,  ///< coalesced pull that takes every neighbour to be active
  fused_wave,   ///< several rounds of push between barriers
};
inline constexpr unsigned topology_count = 6;

constexpr unsigned topology_bit(Topology topology) { return 1U << static_cast<unsigned>(topology); }
inline constexpr unsigned every_topology = (1U << topology_count) - 1;
inline constexpr unsigned pull_topologies =
    topology_bit(Topology::dense) | topology_bit(Topology::block_dense);

/// What a round is about to work on.
struct FrontierSample {
  float nodes = 0;
  /// Edges that leave the frontier: the cost of a push.
  float edges = 0;
  /// Edges that enter nodes which can still change: the most a pull can cost.
  float open_edges = 0;
};

struct TopologyThresholds {
  /// Warp-sparse up to this many frontier edges.
  float solo_edges = 256;
  /// Fused wave up to this mean frontier degree and this many frontier nodes.
  float wave_degree = 8;
  float wave_nodes = 262144;
  /// Hybrid once the frontier is this share of the nodes.
  float bitmap_share = 1.0F / 64;
  /// Dense once frontier edges are this share of a pull's cost: the open edges and a node scan.
  float pull_share = 1.0F / 16;
  /// Block-dense once the frontier is this share of the nodes.
  float block_share = 0.75F;
  /// The previous topology holds until a threshold is passed by this fraction.
  float margin = 0.25F;
};

struct TopologyRule {
  TopologyThresholds thresholds{};
  float node_count = 0;
  /// One `topology_bit` for each topology that may run. Never empty; a single bit forces it.
  unsigned allowed = every_topology;

  constexpr bool allows(Topology topology) const { return (allowed & topology_bit(topology)) != 0; }

  /// `held` is the `topology_bit` of the previous round, or 0 before the first.
  constexpr Topology choose(const FrontierSample& frontier, unsigned held = 0) const {
    const auto slack = [&](unsigned favoured) {
      return (held & favoured) != 0 ? 1 + thresholds.margin : 1.0F;
    };
    const float solo = slack(topology_bit(Topology::warp_sparse));
    const float wave = slack(topology_bit(Topology::fused_wave));
    const float share = node_count > 0 ? frontier.nodes / node_count : 0;

    if (allows(Topology::warp_sparse) && frontier.edges <= thresholds.solo_edges * solo) {
      return Topology::warp_sparse;
    }
    if (frontier.edges * slack(pull_topologies) >
        thresholds.pull_share * (frontier.open_edges + node_count)) {
      if (allows(Topology::block_dense) &&
          share * slack(topology_bit(Topology::block_dense)) > thresholds.block_share) {
        return Topology::block_dense;
      }
      if (allows(Topology::dense)) return Topology::dense;
    }
    if (allows(Topology::fused_wave) && frontier.nodes <= thresholds.wave_nodes * wave &&
        frontier.edges <= frontier.nodes * thresholds.wave_degree * wave) {
      return Topology::fused_wave;
    }
    if (allows(Topology::hybrid) &&
        share * slack(topology_bit(Topology::hybrid) | pull_topologies) > thresholds.bitmap_share) {
      return Topology::hybrid;
    }
    if (allows(Topology::sparse)) return Topology::sparse;
    unsigned first = 0;
    while ((allowed >> first & 1U) == 0) ++first;
    return static_cast<Topology>(first);
  }
};

}  // namespace kleene
