// A converged batch on the device, and the ways its answer comes back.
#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/cuda/kernel_library.hpp"
#include "backend/cuda/row_list.hpp"
#include "runtime/gpu.hpp"

namespace kleene::cuda {

class CudaSolution final : public Solution {
 public:
  /// Allocates what the kernel will write.
  CudaSolution(const runtime::Gpu& gpu, KernelLibrary& kernels,
               std::shared_ptr<const Layout> layout, const Job& job, const JobSize& size,
               u64 workspace_bytes);

  /// Tells the kernel where that is.
  void describe(device::Parameters& p) const;
  /// Takes the launch, whose output holds the tallies.
  void keep(Ticket launch, std::span<const Tally> tallies);

  std::span<const Tally> tallies() const override { return tallies_; }
  void add_per_node(std::span<u64> counts, Telemetry& telemetry) override;
  void drain(const std::function<void(const Rows&)>& take, Telemetry& telemetry) override;
  bool write_dense(const DeviceMatrix& matrix, std::span<const std::size_t> lines,
                   Telemetry& telemetry) override;

 private:
  template <class Cell>
  class Drain;

  std::vector<u32> answer_columns(const DeviceMatrix& matrix) const;

  const runtime::Gpu& gpu_;
  KernelLibrary& kernels_;
  std::shared_ptr<const Layout> layout_;
  JobSize size_;
  /// Of rules: their one state is joined by its maximum.
  bool maximum_;
  /// The user's node for each column, where the columns are targets.
  std::vector<NodeId> target_nodes_;
  runtime::Buffer workspace_;
  /// Rows go to one of these two, and rules with cells have the words of each.
  runtime::Buffer answers_;
  std::optional<RowList> list_;
  i64* answer_words_ = nullptr;
  runtime::Buffer node_counts_;
  /// After the buffers: destroying it waits for the kernel that uses them.
  Ticket launch_;
  std::span<const Tally> tallies_;
};

}  // namespace kleene::cuda
