#pragma once

#include <atomic>
#include <cstdint>

namespace kleene {

/// Lets another thread, or a signal handler, watch a run and stop it.
struct Control {
  /// Set it, and the run throws `Interrupted`.
  std::atomic<bool> cancelled{false};
  std::atomic<std::uint64_t> queries_done{0};
};

}  // namespace kleene
