// How a batch's working memory is laid out, which is also what the planners are told it costs.
#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/kernels/parameters.cuh"

namespace kleene::cuda {

/// Blocks of the drain kernels.
inline constexpr u32 drain_blocks = 512;

struct WorkspacePlan {
  u32 stride = 0;
  u32 slot_count = 0;
  u32 chunk_capacity = 0;
  u32 trail_capacity = 0;
  bool keep_levels = false;
  device::Workspace team{};
};

WorkspacePlan plan_workspace(const JobSize& size);

/// Of an answer cell.
unsigned cell_bytes(ValueKind values);
inline bool keeps_answers(Harvest harvest) {
  return harvest == Harvest::rows || harvest == Harvest::state_rows;
}
inline u32 cell_words(const JobSize& size) { return size.rules ? size.rules->cell_words : 0; }
/// Kernels fill the answers 16 bytes at a time. The words of rules' cells come after them all.
inline u64 answer_bytes(const JobSize& size, u64 query_count) {
  return query_count * size.column_count * cell_bytes(size.plan.values) * (1 + cell_words(size)) +
         16;
}

Footprint footprint_of(const JobSize& size);

}  // namespace kleene::cuda
