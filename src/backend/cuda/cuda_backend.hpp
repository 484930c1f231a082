// The GPU back end: one launch takes a whole batch to its fixed points, and the host waits once.
#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/cuda/kernel_library.hpp"
#include "backend/cuda/resident.hpp"

namespace kleene::cuda {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int ordinal);

  const DeviceInfo& info() const override { return gpu_->info(); }
  u64 available_bytes() override;
  Footprint footprint(const JobSize& size) const override;
  std::unique_ptr<Resident> upload(std::shared_ptr<const Layout> layout,
                                   Telemetry& telemetry) override;
  std::unique_ptr<Solution> solve(Resident& resident, const Job& job,
                                  Telemetry& telemetry) override;
  NodeId weak_components(Resident& resident, const ComponentsJob& job,
                         Telemetry& telemetry) override;
  SetSolution solve_sets(const SetJob& job, Telemetry& telemetry) override;
  void release_scratch() override { gpu_->device_memory().trim(); }

 private:
  Stage stage_for(Kernel kernel, const Job& job) const;
  /// How a launch of this many blocks, with this much output, is cut into slices.
  device::Slicing slicing_for(unsigned blocks, u64 output_bytes);
  /// Passes a cancellation on to the running kernel, and its progress on to `note_progress`.
  std::span<const Bytes> wait(Ticket& launch, const Control* control, Telemetry& telemetry,
                              const std::function<void(u32)>& note_progress = {});

  std::shared_ptr<runtime::Gpu> gpu_;
  Uploader uploader_;
  KernelLibrary kernels_;
  /// A `device::Commons`.
  runtime::Buffer commons_;
  /// A `device::Signals`.
  runtime::Buffer signals_;
  /// How long a kernel may run before it pauses, or 0; and the host memory that it pauses into.
  u64 slice_cycles_;
  runtime::Buffer paused_;
  std::vector<u32> input_;
};

}  // namespace kleene::cuda
