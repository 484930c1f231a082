// Layouts in device memory. An array that several layouts share is uploaded once.
#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "backend/backend.hpp"
#include "backend/cuda/kernels/parameters.cuh"
#include "runtime/gpu.hpp"

namespace kleene::cuda {

/// Kernels add a little to an offset before they compare it, which must not wrap.
constexpr bool needs_wide_offsets(EdgeIndex arc_count) { return arc_count >= 0xffff'0000; }

struct DeviceArray {
  runtime::Buffer buffer;
  /// The host arrays that it came from. While they live, their addresses name nothing else.
  std::shared_ptr<const void> source;
  std::shared_ptr<const void> offsets;
};

struct ResidentLayout final : Resident {
  std::shared_ptr<const Layout> layout;
  device::ArcArrays push{};
  device::ArcArrays pull{};
  const u32* to_user = nullptr;
  const u32* from_user = nullptr;
  /// Of rules whose derived graph this is, once they have run.
  const i64* rule_table = nullptr;
  std::vector<std::shared_ptr<const DeviceArray>> arrays;

  EdgeIndex arc_count() const { return layout->push.neighbours.size(); }
};

class Uploader {
 public:
  explicit Uploader(const runtime::Gpu& gpu) : gpu_(gpu) {}

  std::unique_ptr<ResidentLayout> upload(std::shared_ptr<const Layout> layout,
                                         Telemetry& telemetry);
  void add_rule_table(ResidentLayout& resident, const Array<const i64>& table,
                      Telemetry& telemetry);
  /// The most that `upload` takes for a layout of this size.
  static u64 bytes_needed(const JobSize& size);

 private:
  class Upload;
  enum class Form { whole, narrowed, heads };
  using Key = std::tuple<Form, const void*, const void*>;

  const runtime::Gpu& gpu_;
  std::map<Key, std::weak_ptr<const DeviceArray>> uploaded_;
};

}  // namespace kleene::cuda
