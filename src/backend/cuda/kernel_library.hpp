// The compiled kernels of one back end, each loaded when it is first needed.
#pragma once

#include <map>
#include <memory>

#include "backend/cuda/variant.hpp"
#include "runtime/gpu.hpp"

namespace kleene::cuda {

struct TraversalKernels {
  Pipeline pipeline;
  Kernel clear;
  Kernel solve;
};

class KernelLibrary {
 public:
  explicit KernelLibrary(std::shared_ptr<runtime::Gpu> gpu) : gpu_(std::move(gpu)) {}

  const TraversalKernels& traversal(const Variant& variant, Telemetry& telemetry) {
    if (const auto found = traversals_.find(variant); found != traversals_.end())
      return found->second;
    // Built-in variants are few, but a process may go through any number of rules.
    constexpr std::size_t most_kept = 256;
    if (traversals_.size() >= most_kept) {
      std::erase_if(traversals_, [](const auto& entry) { return !entry.first.rules.empty(); });
    }
    const Pipeline pipeline(traversal_source(variant), options, gpu_, &telemetry);
    return traversals_
        .emplace(variant,
                 TraversalKernels{pipeline, pipeline.kernel("clear"), pipeline.kernel("solve")})
        .first->second;
  }

  /// Any other kernel.
  const Pipeline& load(const KernelSource& source, Telemetry& telemetry) {
    return others_.try_emplace(source.text, source, options, gpu_, &telemetry).first->second;
  }

 private:
  static constexpr PipelineOptions options{.check_parameters = false};

  std::shared_ptr<runtime::Gpu> gpu_;
  std::map<Variant, TraversalKernels> traversals_;
  std::map<std::string, Pipeline> others_;
};

}  // namespace kleene::cuda
