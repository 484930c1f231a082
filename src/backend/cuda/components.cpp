#include <array>

#include "backend/cuda/cuda_backend.hpp"
#include "backend/cuda/kernels/components_parameters.cuh"

namespace kleene::cuda {

NodeId CudaBackend::weak_components(Resident& resident, const ComponentsJob& job,
                                    Telemetry& telemetry) {
  const auto& graph = static_cast<const ResidentLayout&>(resident);
  const Pipeline& pipeline =
      kernels_.load(components_source(needs_wide_offsets(graph.arc_count())), telemetry);
  const Kernel kernel = pipeline.kernel("components");
  constexpr unsigned threads = device::components_block_threads;
  const std::array stages = {
      Stage{kernel, {pipeline.resident_blocks(kernel, threads)}, {threads}, 0, true}};

  const NodeId node_count = graph.layout->node_count;
  gpu_->device_memory().reset_peak();
  const auto parents = gpu_->device_memory().allocate(u64{node_count} * sizeof(NodeId));
  const device::ComponentsParameters p{.arcs = graph.push,
                                       .node_count = node_count,
                                       .arc_count = graph.arc_count(),
                                       .symmetric = job.symmetric,
                                       .parents = parents.data<u32>(),
                                       .barrier = &commons_.data<device::Commons>()->barrier};
  const std::array inputs = {by_value(p)};
  const std::array outputs = {KernelOutput{sizeof(NodeId)}};
  Ticket launch = pipeline.submit(
      {.stages = stages, .inputs = inputs, .outputs = outputs, .replay = false}, &telemetry);
  const NodeId count = view_as<NodeId>(launch.wait(&telemetry)[0])[0];

  if (!job.first_nodes.empty()) {
    gpu_->download(std::as_writable_bytes(job.first_nodes), parents.data(), telemetry);
  }
  telemetry.peak_bytes = std::max<u64>(telemetry.peak_bytes, gpu_->device_memory().usage().peak);
  return count;
}

}  // namespace kleene::cuda
