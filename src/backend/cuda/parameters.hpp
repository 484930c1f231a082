// A planned batch in the form that the kernels read.
#pragma once

#include <vector>

#include "backend/cuda/resident.hpp"
#include "backend/cuda/variant.hpp"
#include "backend/cuda/workspace.hpp"

namespace kleene::cuda {

JobSize size_of(const ResidentLayout& graph, const Job& job);
Variant variant_of(const Weights& weights, EdgeIndex arc_count, const Job& job);

/// Fills in all but the addresses of the batch's own buffers. Padding is zeroed too, since replay
/// compares the bytes. `input` receives the seeds, limits, targets and filter.
void describe(const ResidentLayout& graph, const Job& job, const JobSize& size,
              const WorkspacePlan& workspace, device::Parameters& p, std::vector<u32>& input);

}  // namespace kleene::cuda
