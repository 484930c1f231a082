#include "backend/cuda/workspace.hpp"

#include <algorithm>
#include <utility>

#include "backend/cuda/resident.hpp"
#include "backend/cuda/row_list.hpp"

namespace kleene::cuda {
namespace {

constexpr u64 round_up(u64 value, u64 step) { return (value + step - 1) / step * step; }

u64 value_bits(ValueKind values) {
  if (values == ValueKind::bit) return 1;
  return values == ValueKind::narrow16 ? 16 : 8 * cell_bytes(values);
}

/// Hands out consecutive parts of a workspace, each on a cache line of its own.
class Parts {
 public:
  u64 take(u64 bytes) { return std::exchange(end_, end_ + round_up(bytes, 128)); }
  u64 end() const { return end_; }

 private:
  u64 end_ = 0;
};

}  // namespace

unsigned cell_bytes(ValueKind values) {
  return values == ValueKind::wide || values == ValueKind::real ? 8 : 4;
}

WorkspacePlan plan_workspace(const JobSize& size) {
  const LaunchPlan& plan = size.plan;
  const bool bits = plan.values == ValueKind::bit;
  // Bitmaps are then whole 16-byte words.
  const u64 stride = round_up(std::max<u64>(size.node_count, 1), 128);
  const u64 slots = stride * size.state_count;
  const u64 bitmap_pair = 2 * slots / 8;

  // Enough for every row at once. Lanes rely on that; a single query copes with less.
  u64 chunks = slots + size.state_count * (size.arc_count + 3 * stride) / device::chunk_arcs + 1;
  if (plan.shape == Shape::block) chunks = std::min<u64>(chunks, plan.queue_capacity);

  WorkspacePlan result = {.stride = static_cast<u32>(stride),
                          .slot_count = static_cast<u32>(slots),
                          .chunk_capacity = static_cast<u32>(std::min<u64>(chunks, 0x7fff'ffff))};
  device::Workspace& team = result.team;
  Parts parts;
  team.pending_bitmaps = parts.take(bitmap_pair);
  if (plan.shape == Shape::lanes) {
    const u64 rows = slots * plan.width * value_bits(plan.values) / 8;
    team.fresh_rows = parts.take(bits ? rows : 0);
    team.zeroed_bytes = parts.end();
    team.values = parts.take(rows);
    team.columns = parts.take(bits ? stride * sizeof(u32) : 0);
  } else {
    // A block reuses its memory for the next query at once, so it keeps levels only to report them.
    result.keep_levels =
        bits && size.analysis != Analysis::reach &&
        (plan.shape == Shape::grid || keeps_answers(size.harvest) || size.has_targets);
    team.seen_bitmaps = parts.take(bits ? bitmap_pair : 0);
    team.zeroed_bytes = parts.end();
    team.values = parts.take(!bits || result.keep_levels ? slots * cell_bytes(plan.values) : 0);
    team.cells = parts.take(slots * cell_words(size) * sizeof(i64));
    team.low_levels = parts.take(result.keep_levels ? slots : 0);
    team.queues = parts.take(u64{2} * plan.queue_capacity * (bits ? 4 : 8));
    // A search that outgrows this has done more work than a sweep of all slots is.
    result.trail_capacity = plan.shape == Shape::block ? slots / 64 : 0;
    team.trail = parts.take(result.trail_capacity * sizeof(u32));
  }
  team.faults = parts.take(size.rules ? device::max_value_lanes : 0);
  team.chunks = parts.take(result.chunk_capacity * sizeof(device::Chunk));
  team.bytes = parts.end();
  return result;
}

Footprint footprint_of(const JobSize& size) {
  const u64 teams = size.plan.shape == Shape::block ? size.plan.width : 1;
  const u64 team_bytes = plan_workspace(size).team.bytes;
  // The pool rounds a request up by an eighth at most, and small ones to 256 bytes.
  const auto with_rounding = [](u64 bytes) { return bytes + bytes / 8 + 1; };
  constexpr u64 small_buffers = sizeof(device::Trace) + drain_blocks * sizeof(u32) + 2048;

  Footprint footprint = {.graph = Uploader::bytes_needed(size)};
  footprint.scratch = runtime::rounded_size(teams * team_bytes) +
                      runtime::rounded_size(sizeof(device::Commons)) +
                      with_rounding(teams * sizeof(device::TeamReport) + small_buffers);
  if (size.harvest == Harvest::per_node) {
    footprint.scratch += runtime::rounded_size(u64{size.node_count} * sizeof(u32));
  }
  u64 answer = keeps_answers(size.harvest) ? answer_bytes(size, 1) : 0;
  if (size.plan.rows_per_query != 0) {
    footprint.scratch += with_rounding(RowList::fixed_bytes(cell_words(size)));
    answer = size.plan.rows_per_query * RowList::row_bytes(cell_words(size));
  }
  footprint.output_per_query = with_rounding(sizeof(Tally) + (size.rules ? 1 : 0) + answer);
  return footprint;
}

}  // namespace kleene::cuda
