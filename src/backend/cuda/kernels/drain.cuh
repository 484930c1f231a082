// Turns a stretch of the answer cells into rows, in order: blocks count their share, then write.
// A sorted list has only to be copied.
#pragma once

#include "backend/cuda/kernels/harvest.cuh"

namespace kleene::device {

template <class Cell>
struct DrainShare {
  const Cell* cells;
  u64 begin;
  u64 end;

  explicit DrainShare(const DrainParameters& p) : cells(static_cast<const Cell*>(p.answers)) {
    const u64 share = (p.cell_count + gridDim.x - 1) / gridDim.x;
    begin = p.first_cell + least(blockIdx.x * share, p.cell_count);
    end = p.first_cell + least((blockIdx.x + 1) * share, p.cell_count);
  }

  Cell at(u64 index) const { return index < end ? cells[index] : no_answer<Cell>; }
};

/// The sum over the block's earlier warps, and over all, of a count that is the same across a warp.
inline Pack<u32, 2> sums_over_warps(u32 count) {
  __shared__ u32 counts[32];
  __syncthreads();
  if (lane_id() == 0) counts[threadIdx.x / 32] = count;
  __syncthreads();
  const u32 other = lane_id() < blockDim.x / 32 ? counts[lane_id()] : 0;
  return {warp_sum(lane_id() < threadIdx.x / 32 ? other : 0), warp_sum(other)};
}

template <class Cell>
void count_rows(const DrainParameters& p) {
  const DrainShare<Cell> share(p);
  u32 count = 0;
#pragma unroll 4
  for (u64 index = share.begin + threadIdx.x; index < share.end; index += blockDim.x) {
    count += share.cells[index] != no_answer<Cell>;
  }
  count = sums_over_warps(warp_sum(count)).at[1];
  if (threadIdx.x == 0) p.block_counts[blockIdx.x] = count;
}

/// The rows of one piece, in the host's memory.
template <class Cell>
struct Piece {
  u32* count;
  u32* columns;
  Cell* values;

  /// Rules with cells have their words at `place`.
  void put(const DrainParameters& p, u32 row, u64 cell, Cell value, u64 place) const {
    columns[row] = cell % p.column_count;
    if (p.with_values && p.cell_words == 0) values[row] = value;
    for (u32 word = 0; word < p.cell_words; ++word) {
      values[u64{row} * p.cell_words + word] = p.words[place * p.cell_words + word];
    }
  }
};

template <class Cell>
void write_rows(const DrainParameters& p, Piece<Cell> piece) {
  const DrainShare<Cell> share(p);
  u32 earlier = 0;
  for (u32 block = threadIdx.x; block < blockIdx.x; block += blockDim.x)
    earlier += p.block_counts[block];
  u32 next = sums_over_warps(warp_sum(earlier)).at[1];
  const u32 end = next + p.block_counts[blockIdx.x];

  for (u64 first = share.begin; next != end; first += blockDim.x) {
    const Cell cell = share.at(first + threadIdx.x);
    const u32 present = warp_ballot(cell != no_answer<Cell>);
    const auto sums = sums_over_warps(__popc(present));
    if (cell != no_answer<Cell>) {
      const u32 row = next + sums.at[0] + __popc(present & lanes_below());
      piece.put(p, row, first + threadIdx.x, cell, first + threadIdx.x);
    }
    next += sums.at[1];
  }
  if (blockIdx.x + 1 == gridDim.x && threadIdx.x == 0) *piece.count = end;
}

template <class Cell>
void copy_rows(const DrainParameters& p, Piece<Cell> piece) {
  const auto* rows = static_cast<const ListedRow*>(p.answers) + p.first_cell;
  const u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (u32 row = thread; row < p.cell_count; row += gridDim.x * blockDim.x) {
    piece.put(p, row, rows[row].cell, static_cast<Cell>(rows[row].value), rows[row].value);
  }
  if (thread == 0) *piece.count = p.cell_count;
}

}  // namespace kleene::device
