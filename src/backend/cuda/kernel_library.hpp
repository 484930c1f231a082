// The compiled kernels of one back end, each loaded when it is first needed.
#pragma once

#include <map>
#include <memory>

#include "backend/cuda/variant.hpp"
#include "runtime/gpu.hpp"

namespace kleene::cuda {

/// A pipeline whose calls are its two kernels, or the second alone.
struct KernelPair {
  Pipeline pipeline;
  Kernel first;
  Kernel second;
};

class KernelLibrary {
 public:
  explicit KernelLibrary(std::shared_ptr<runtime::Gpu> gpu) : gpu_(std::move(gpu)) {}

  const KernelPair& traversal(const Variant& variant, Telemetry& telemetry) {
    auto found = traversals_.find(variant);
    if (found == traversals_.end()) {
      // Built-in variants are few, but a process may go through any number of rules.
      constexpr std::size_t most_kept = 256;
      if (traversals_.size() >= most_kept) {
        std::erase_if(traversals_, [](const auto& entry) { return !entry.first.rules.empty(); });
      }
      found =
          traversals_.emplace(variant, load(traversal_source(variant), "clear", "solve", telemetry))
              .first;
    }
    return found->second;
  }

  const KernelPair& drain(unsigned cell_bytes, Telemetry& telemetry) {
    auto found = drains_.find(cell_bytes);
    if (found == drains_.end()) {
      found = drains_
                  .emplace(cell_bytes,
                           load(drain_source(cell_bytes), "count_rows", "write_rows", telemetry))
                  .first;
    }
    return found->second;
  }

  const Pipeline& dense(unsigned cell_bytes, Telemetry& telemetry) {
    return denses_
        .try_emplace(cell_bytes, dense_source(cell_bytes),
                     PipelineOptions{.check_parameters = false}, gpu_, &telemetry)
        .first->second;
  }

  const Pipeline& components(bool wide_offsets, Telemetry& telemetry) {
    return components_
        .try_emplace(wide_offsets, components_source(wide_offsets),
                     PipelineOptions{.check_parameters = false}, gpu_, &telemetry)
        .first->second;
  }

  const Pipeline& sets(bool shared_accumulators, Telemetry& telemetry) {
    return sets_
        .try_emplace(shared_accumulators, sets_source(shared_accumulators),
                     PipelineOptions{.check_parameters = false}, gpu_, &telemetry)
        .first->second;
  }

 private:
  KernelPair load(const KernelSource& source, const char* first, const char* second,
                  Telemetry& telemetry) const {
    const Pipeline pipeline(source, {.check_parameters = false}, gpu_, &telemetry);
    return {pipeline, pipeline.kernel(first), pipeline.kernel(second)};
  }

  std::shared_ptr<runtime::Gpu> gpu_;
  std::map<Variant, KernelPair> traversals_;
  std::map<unsigned, KernelPair> drains_;
  std::map<unsigned, Pipeline> denses_;
  std::map<bool, Pipeline> components_;
  std::map<bool, Pipeline> sets_;
};

}  // namespace kleene::cuda
