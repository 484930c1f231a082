// An engine's devices, and the choice between them.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "core/once.hpp"
#include "engine/device.hpp"
#include "engine/history.hpp"
#include "kleene/engine.hpp"

namespace kleene {

/// A piece of work, in estimates with the graph resident and the kernel compiled.
struct DeviceCosts {
  double cpu_ns = 0;
  double gpu_ns = 0;
  /// What the work needs on a GPU before it can start there.
  u64 upload_bytes = 0;
  /// The time that a GPU would have saved on this graph so far.
  double regret_ns = 0;
  /// The source that rules add to the kernel, if any.
  std::string_view generated{};
};

struct DeviceChoice {
  Device* device = nullptr;
  /// A fixed phrase.
  std::string_view reason{};
  /// Both are 0 unless the choice was automatic. Starting the GPU is part of its figure.
  double cpu_ns = 0;
  double gpu_ns = 0;
};

/// Thread-safe.
class DeviceSet {
 public:
  /// `open_gpu` is for "auto", and throws an `Error` if no GPU works.
  explicit DeviceSet(const EngineOptions& options, Device::Opener open_gpu = open_first_gpu);
  /// With this device alone.
  explicit DeviceSet(std::shared_ptr<Device> device) : asked_(std::move(device)) {}

  /// The device that the options name; null for "auto".
  Device* asked() const { return asked_.get(); }
  /// Null unless the options say "auto".
  Device* cpu() const { return cpu_.get(); }
  /// For "auto": the GPU, started if need be, or null if none works.
  Device* gpu();
  unsigned gpu_processors() const;

  /// Takes the GPU once what it saves, and would have saved so far, pays for getting it ready.
  DeviceChoice choose(const DeviceCosts& costs, Report& report);
  /// Later choices go to the CPU.
  void give_up_on_gpu() { gpu_failed_ = true; }

 private:
  static std::unique_ptr<Backend> open_first_gpu();
  bool has_compiled(std::string_view generated);
  void note_compiled(std::string_view generated);

  EngineOptions options_;
  Device::Opener open_gpu_;
  std::shared_ptr<Device> asked_;
  std::shared_ptr<Device> cpu_;
  Once gpu_tried_;
  std::shared_ptr<Device> gpu_;
  std::atomic<bool> gpu_started_{false};
  std::atomic<bool> gpu_failed_{false};
  std::mutex compiled_mutex_;
  /// Generated sources that have gone to the GPU.
  std::set<std::string, std::less<>> compiled_;
};

}  // namespace kleene
