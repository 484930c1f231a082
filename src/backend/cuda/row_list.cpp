#include "backend/cuda/row_list.hpp"

#include <algorithm>
#include <array>

namespace kleene::cuda {
namespace {

constexpr u32 most_sort_blocks = 256;
constexpr u64 places_offset = 128;
constexpr u64 rows_offset =
    places_offset +
    (sizeof(u32) * most_sort_blocks * device::sort_block_warps << device::digit_bits);

}  // namespace

RowList::RowList(const runtime::Gpu& gpu, u64 room, u32 cell_words)
    : buffer_(gpu.device_memory().allocate(fixed_bytes(cell_words) + room * row_bytes(cell_words))),
      list_{reinterpret_cast<device::ListedRow*>(buffer_.data() + rows_offset), buffer_.data<u64>(),
            room} {
  gpu.fill(list_.count, 0, sizeof(u64));
}

u64 RowList::fixed_bytes(u32 cell_words) { return rows_offset + row_bytes(cell_words); }

u64 RowList::row_bytes(u32 cell_words) {
  return 2 * sizeof(device::ListedRow) + cell_words * sizeof(i64);
}

const device::ListedRow* RowList::sort(u64 count, u64 cell_count, KernelLibrary& kernels,
                                       Telemetry& telemetry) const {
  constexpr u64 rows_per_block = 4096;
  constexpr unsigned threads = 32 * device::sort_block_warps;
  const auto blocks =
      static_cast<unsigned>(std::min<u64>(count / rows_per_block + 1, most_sort_blocks));
  const Pipeline& pipeline = kernels.load(sort_source(), telemetry);
  const std::array stages = {Stage{pipeline.kernel("count"), {blocks}, {threads}},
                             Stage{pipeline.kernel("place"), {1}, {device::max_block_threads}},
                             Stage{pipeline.kernel("move"), {blocks}, {threads}}};
  device::ListedRow* sorted = list_.rows;
  device::ListedRow* spare = sorted + list_.room + 1;
  for (u32 shift = 0; cell_count >> shift != 0; shift += device::digit_bits) {
    const device::SortParameters parameters = {
        sorted,
        spare,
        static_cast<u32>(count),
        shift,
        blocks * device::sort_block_warps,
        reinterpret_cast<u32*>(buffer_.data() + places_offset)};
    const std::array inputs = {by_value(parameters)};
    pipeline
        .submit({.stages = stages, .inputs = inputs, .replay = false, .ordered = true}, &telemetry)
        .wait(&telemetry);
    std::swap(sorted, spare);
  }
  return sorted;
}

}  // namespace kleene::cuda
