// The rows of a batch whose queries report little of the graph. A kernel lists them as it finds
// them, and they are sorted on the device before they drain.
#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/kernel_library.hpp"
#include "backend/cuda/kernels/parameters.cuh"

namespace kleene::cuda {

class RowList {
 public:
  /// Rules with cells have `cell_words` for each row.
  RowList(const runtime::Gpu& gpu, u64 room, u32 cell_words);

  static u64 fixed_bytes(u32 cell_words);
  static u64 row_bytes(u32 cell_words);

  const device::RowList& on_device() const { return list_; }
  i64* words() const { return reinterpret_cast<i64*>(list_.rows + 2 * (list_.room + 1)); }

  /// Returns where the `count` rows then lie, in the order of their cells.
  const device::ListedRow* sort(u64 count, u64 cell_count, KernelLibrary& kernels,
                                Telemetry& telemetry) const;

 private:
  /// The count, the places of a sort, the rows twice over, and their words.
  runtime::Buffer buffer_;
  device::RowList list_;
};

}  // namespace kleene::cuda
