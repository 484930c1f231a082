#pragma once

#include <array>
#include <atomic>
#include <string>

#include "kleene/device.hpp"
#include "kleene/plan/names.hpp"

namespace kleene {

/// Each pass's speedup on one device, in basis points: what `tune` stored for a device like it, or
/// else the default. Thread-safe.
class Evidence {
 public:
  explicit Evidence(const DeviceInfo& device);

  std::uint64_t speedup(Pass pass) const { return speedups_[static_cast<std::size_t>(pass)]; }
  void set(Pass pass, std::uint64_t speedup) {
    speedups_[static_cast<std::size_t>(pass)] = speedup;
  }
  /// Into the cache folder, if there is one.
  void store() const;

 private:
  std::string path_;
  std::array<std::atomic<std::uint64_t>, pass_names.size()> speedups_;
};

}  // namespace kleene
