// What the host and the traversal kernels tell each other. Both compile this file.
//
// A slot is a node in one automaton state: `state * stride + node`, in the layout's node order.
#pragma once

#include "kleene/plan/topology_rule.hpp"
#include "portable/filter.hpp"
#include "portable/tally.hpp"

namespace kleene::device {

/// A row's head is its first arcs, stored by node: short rows cost one load, without the offsets.
/// Unused places hold `no_node`; in a longer row the last place has the bit `more_arcs`.
inline constexpr u32 head_arcs = 4;
inline constexpr u32 more_arcs = 1U << 31;

/// A push cuts rows longer than this into chunks, which the whole team then shares.
inline constexpr u32 light_row_arcs = 16;
inline constexpr u32 chunk_arcs = 64;

inline constexpr u32 max_block_threads = 1024;
inline constexpr u32 max_value_lanes = 64;
/// Frontier slots that a block holds in shared memory between the rounds of a wave.
inline constexpr u32 wave_capacity = 1024;

struct ArcArrays {
  const void* offsets;
  const u32* neighbours;
  const void* weights;
  const u32* codes;
  const u32* heads;
  const void* head_weights;
  const u32* head_codes;
};

struct alignas(16) Chunk {
  u64 begin;
  u32 count;
  u32 slot;
};

/// What a round adds up. All zeros is the empty count.
struct alignas(16) RoundCounts {
  u32 queued;
  u32 chunks;
  /// Slots left for the next round; one that several threads improved counts several times.
  u32 pending;
  u32 flags;
  /// Rounds that ran without a barrier between them.
  u32 steps;
  u32 expanded_nodes;
  /// Arc counts only steer. If they wrap, the next round is slower, not wrong.
  u32 expanded_arcs;
  u32 pending_arcs;
  /// The lowest pending value, as `rank_of` has it.
  u64 floor;
};

/// Memory that all blocks share. It starts as zeros; the first two words return to that by
/// themselves.
struct Commons {
  u32 barrier;
  u32 next_query;
  /// Round `r` adds to set `r % 3` while the next is cleared and the last may still be read.
  alignas(128) RoundCounts rounds[3];
  u32 live_lanes[3][mask_words];
  /// The arcs that each lane has come to, while lanes line up.
  u32 lane_arcs[mask_lanes];
  Tally tallies[mask_lanes];
};

/// Byte offsets into one team's working memory.
struct Workspace {
  u64 bytes;
  /// Everything before this is zero when a launch starts its first traversal.
  u64 zeroed_bytes;
  u64 pending_bitmaps;
  u64 seen_bitmaps;
  u64 fresh_rows;
  u64 faults;
  u64 values;
  u64 cells;
  u64 low_levels;
  u64 queues;
  u64 trail;
  u64 chunks;
  u64 columns;
};

/// Word offsets into a launch's input; 0 where a part is absent.
struct InputIndex {
  u32 seed_offsets;
  u32 seeds;
  u32 limits;
  u32 targets;
  u32 filter;
};

struct RuleParameters {
  /// Word offsets into the launch's input.
  u32 seed_words;
  u32 query_words;
  const i64* table;
  /// For rows of cells: the words of each query and column.
  i64* answers;
  /// Where the launch's output has a byte for each query, which says whether it met a fault.
  u64 faults_offset;
  u64 arc_budget;
};

/// A display watchdog kills long kernels. There a launch pauses between two rounds once it has run
/// for `cycles`, and the next one resumes it.
struct Slicing {
  static constexpr u32 block_bytes = 32 << 10;
  /// 0 where a launch runs to its end.
  u64 cycles;
  /// Each block's shared memory, `block_bytes` apart.
  u8* saved;
  /// Takes the place of the launch's output, which does not last from one slice to the next.
  u8* output;
  bool resumes;
};

/// Its cell is `query * column_count + column`. Rules with cells have the row's place for a value.
struct alignas(16) ListedRow {
  u64 cell;
  i64 value;
};

/// Takes rows in any order. Those beyond its room are lost, which the tallies show.
struct RowList {
  ListedRow* rows;
  u64* count;
  u64 room;
};

/// In the host's memory, where each side may look while the other runs.
struct Signals {
  u32 cancelled;
  u32 queries_done;
};

struct Parameters {
  ArcArrays push;
  ArcArrays pull;
  const u32* to_user;
  const u32* from_user;
  u32 node_count;
  u32 linked_count;
  u32 stride;
  u32 slot_count;
  float mean_degree;

  u32 query_count;
  /// Where the input has no seeds, the one seed of the one query: it saves a transfer.
  u32 lone_seed;
  InputIndex input;
  FilterIndex filter;

  TopologyRule rule;
  u32 width;
  u32 fused_rounds;
  /// Where bit lanes wait at a starting line; 0 for none.
  u32 ready_arcs;
  u32 queue_capacity;
  u32 chunk_capacity;
  u32 trail_capacity;
  u64 round_budget;
  double first_step;
  bool ordered;
  /// A stage of its own has cleared the working memory for the first traversal.
  bool cleared;
  /// A bit search records the round in which it reaches each slot.
  bool keep_levels;

  /// A query reports columns: its targets, or else the nodes (of each state) in the user's order.
  u32 column_count;
  /// For rows: a value for each query and column, or else a list.
  void* answers;
  RowList list;
  u32* node_counts;

  Commons* commons;
  u8* memory;
  Workspace workspace;
  volatile Signals* signals;
  Slicing slicing;
  RuleParameters rules;
};

enum class Outcome : u32 { converged, out_of_rounds, cancelled, paused };

struct TeamReport {
  Outcome outcome;
  u32 rounds[topology_count];
  u64 useful_slots;
  u64 scheduled_slots;
};

struct Trace {
  static constexpr u32 capacity = 31;
  u32 length;
  Topology topologies[capacity];
  u32 rounds[capacity];
  u32 closed;
};

/// A launch's output is a `Trace`, a `Tally` for each query, then a `TeamReport` for each team.
constexpr u64 tallies_offset = sizeof(Trace);
constexpr u64 reports_offset(u32 query_count) {
  return tallies_offset + u64{query_count} * sizeof(Tally);
}

inline constexpr u32 digit_bits = 8;
inline constexpr u32 sort_block_warps = 8;

/// One pass of the sort of a list, by the digit of each cell at `shift`.
struct SortParameters {
  const ListedRow* from;
  ListedRow* to;
  u32 count;
  u32 shift;
  u32 warps;
  /// For each digit and warp.
  u32* places;
};

/// One piece of the answer cells, or of the sorted list, drained as rows.
struct DrainParameters {
  const void* answers;
  u64 first_cell;
  u64 cell_count;
  u32 column_count;
  u32 with_values;
  u32* block_counts;
  /// Rules with cells: the words that a row has in place of its answer cell.
  const i64* words;
  u32 cell_words;
};

enum class DenseForm : u32 { flags, integers, reals, integers_as_reals };

/// The answers, copied into a dense matrix.
struct DenseParameters {
  const void* answers;
  void* matrix;
  u64 answer_columns;
  u64 matrix_columns;
  u32 query_count;
  u32 with_sources;
  DenseForm form;
  /// The values are joined by their maximum, so what is not reached is the least, not the greatest.
  bool maximum;
};

}  // namespace kleene::device
