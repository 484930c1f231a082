// What the planners believe about each kind of device. No figure changes an answer.
#pragma once

#include <array>
#include <optional>

#include "kleene/device.hpp"
#include "kleene/plan/names.hpp"
#include "kleene/plan/topology.hpp"
#include "portable/types.hpp"

namespace kleene {

/// A figure for searches that keep a bit for each node, and for those that keep a value.
template <class T>
struct BitsOrValues {
  T bits;
  T values;

  constexpr T of(bool use_bits) const { return use_bits ? bits : values; }
};

struct DeviceFigures {
  /// A graph is deep from this many rounds, and skewed from this `GraphProfile::skew`.
  double deep_rounds;
  double hub_skew;
  /// Below this many arcs, one team is faster than any number that must wait for each other.
  u64 one_team_arcs;
  /// A shallow graph takes lanes from this many queries; one that fits the cache, from fewer.
  BitsOrValues<u64> lane_queries;
  u64 cached_arcs;
  u64 cached_lane_queries;
  /// Lanes sweep the graph once for each round, so they must hold this many queries for each.
  BitsOrValues<double> lanes_per_round{};
  /// Below this many arcs, starting a round costs more than its sweep, and so many lanes suffice.
  u64 tiny_arcs = 0;
  double tiny_lanes = 0;
  /// A deep graph takes a block for each query from this many.
  BitsOrValues<u64> block_queries;
  /// Bits take lanes there after all from this many queries, if these have the same seeds, or if
  /// rounds need not stay in step and nodes have fewer arcs than this on average (control flow).
  u64 deep_lane_queries;
  double chain_degree;
  u32 blocks_per_processor;
  /// Lanes clear a row for every node, and a block only what it has touched. So searches take
  /// blocks once they are seen to touch fewer nodes and arcs than this share of the nodes.
  double narrow_share = 0;
  /// The bytes of a node's row of lanes: powers of two.
  u32 least_row_bytes;
  BitsOrValues<u32> row_bytes;
  /// Bit lanes line up only if each may follow this many arcs first: waiting must save a long
  /// sweep.
  u64 least_ready_arcs = 0;
  /// The topologies that the lanes shape has.
  unsigned lane_topologies;
  /// Queues hold this share of the nodes in the grid and lanes shapes, and this many in a block.
  double queue_share;
  u32 block_queue;
  /// Hops over a deep graph are stored as levels, so that the grid can fuse rounds.
  bool fuse_deep_hops;
  u32 most_fused_rounds;
  /// The widest frontier that one block takes into a wave: half of what its shared memory holds.
  u32 block_wave_nodes = 0;
  /// Seeding and reduction are fused into the search from this fusion pressure.
  double stage_pressure;
  TopologyPolicy topology;
  /// One block is slow at scanning a bitmap, so it turns to one only at this share of the nodes.
  float block_bitmap_share = 0;
  /// Up to this many arcs, a pull of bits costs the whole device no more than its barriers do.
  u64 free_pull_arcs = 0;
  /// For the lanes shape, if its thresholds differ.
  std::optional<TopologyThresholds> lane_frontier{};
  /// One query gains from a pull only from this mean degree.
  double pull_degree = 0;
  /// A batch aims to stay under this time and this output, and never has fewer queries for that.
  double batch_ns;
  u64 batch_output_bytes;
  u64 least_batch_queries;

  /// A node takes as long as this many arcs.
  double node_arcs = 1;
  /// What one processor takes for each arc of one query, with every pass on.
  BitsOrValues<double> grid_ns;
  BitsOrValues<double> lane_ns;
  BitsOrValues<double> deep_ns;
  /// What a launch takes to clear one node for one block.
  BitsOrValues<double> clear_ns{};
  /// The least that a round takes a block, and the whole device.
  double block_round_ns = 0;
  double barrier_ns;
  double launch_ns;
  /// Bringing one byte of a graph to the device.
  double upload_ns;
  /// The speedup of each `Pass` in basis points, until `Engine::tune` has measured it; 0 for none.
  std::array<u64, pass_names.size()> speedups;
};

/// Of two cores of an AMD EPYC (Zen 5).
inline constexpr DeviceFigures cpu_figures{
    .deep_rounds = 48,
    .hub_skew = 4,
    .one_team_arcs = 0,
    .lane_queries = {.bits = 8, .values = 8},
    .cached_arcs = 0,
    .cached_lane_queries = 8,
    .lanes_per_round = {.bits = 4, .values = 3},
    .tiny_arcs = 2000,
    .tiny_lanes = 16,
    .block_queries = {.bits = 2, .values = 2},
    .deep_lane_queries = 64,
    .chain_degree = 1.75,
    .blocks_per_processor = 1,
    .least_row_bytes = 16,
    .row_bytes = {.bits = 128, .values = 128},
    .lane_topologies = every_topology,
    .queue_share = 0.125,
    .block_queue = 1 << 20,
    .fuse_deep_hops = false,
    .most_fused_rounds = 16,
    .stage_pressure = 0,
    .topology = {.frontier = {.solo_edges = 8192, .pull_share = 0.5F}},
    .lane_frontier = TopologyThresholds{.solo_edges = 1024, .pull_share = 0.125F},
    .pull_degree = 6,
    .batch_ns = 0.5e9,
    .batch_output_bytes = u64{256} << 20,
    .least_batch_queries = 16,
    .node_arcs = 16,
    .grid_ns = {.bits = 0.2, .values = 2},
    .lane_ns = {.bits = 0.015, .values = 0.7},
    .deep_ns = {.bits = 0.27, .values = 0.75},
    .barrier_ns = 2000,
    .launch_ns = 1000,
    .upload_ns = 0,
    // replay, fusion, compaction, reuse, reorder, transpose, collapse
    // The workloads are those of `Engine::tune`.
    .speedups = {0, 0, 0, 0, 14700, 65000, 2860000},
};

/// Of an H100.
inline constexpr DeviceFigures cuda_figures{
    .deep_rounds = 64,
    .hub_skew = 4,
    .one_team_arcs = 60'000,
    .lane_queries = {.bits = 15, .values = 8},
    .cached_arcs = 1 << 21,
    .cached_lane_queries = 4,
    .block_queries = {.bits = 5, .values = 14},
    .deep_lane_queries = 64,
    .chain_degree = 0,
    .blocks_per_processor = 4,
    .narrow_share = 1.0 / 32,
    .least_row_bytes = 16,
    .row_bytes = {.bits = 128, .values = 128},
    .least_ready_arcs = 64,
    .lane_topologies = topology_bit(Topology::hybrid) | pull_topologies,
    .queue_share = 0.125,
    .block_queue = 1 << 16,
    .fuse_deep_hops = true,
    .most_fused_rounds = 64,
    .block_wave_nodes = 512,
    .stage_pressure = 0.272,
    .topology = {.frontier = {.bitmap_share = 1.0F / 512}},
    .block_bitmap_share = 1.0F / 16,
    .free_pull_arcs = 1 << 18,
    .batch_ns = 2e9,
    .batch_output_bytes = u64{16} << 30,
    .least_batch_queries = 1024,
    .grid_ns = {.bits = 0.2, .values = 2.6},
    .lane_ns = {.bits = 0.014, .values = 0.9},
    .deep_ns = {.bits = 1.4, .values = 5.7},
    .clear_ns = {.bits = 0.0002, .values = 0.0016},
    .block_round_ns = 1400,
    .barrier_ns = 1700,
    .launch_ns = 9600,
    .upload_ns = 0.1,
    // replay, fusion, compaction, reuse, reorder, transpose, collapse
    .speedups = {10500, 11100, 1161400, 7415400, 13500, 35600, 552200},
};

constexpr const DeviceFigures& figures_of(DeviceKind kind) {
  return kind == DeviceKind::cpu ? cpu_figures : cuda_figures;
}

/// What comes before the first launch on a GPU.
struct StartFigures {
  double context_ns = 245e6;
  double cold_compile_ns = 1.5e9;
  double warm_compile_ns = 20e6;
  /// Assumed until the driver has started and can be asked.
  unsigned processors = 100;
};
inline constexpr StartFigures start_figures;

/// What it takes to prepare a layout, on the host whatever the device.
struct LayoutFigures {
  /// For each node and arc, on one thread.
  double transpose_ns = 8;
  double degree_order_ns = 20;
  double locality_order_ns = 70;
  /// Smaller graphs gain nothing: a push is as quick, and any order fits the cache.
  u64 transpose_items = 1 << 11;
  u64 reorder_items = 1 << 18;
};
inline constexpr LayoutFigures layout_figures;

}  // namespace kleene
