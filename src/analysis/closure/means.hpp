#pragma once

#include <algorithm>

#include "kleene/control.hpp"
#include "portable/types.hpp"

namespace kleene {

struct ClosureMeans {
  /// For intervals or bit rows. One thread's rows are used even if they take more.
  u64 bytes = 0;
  unsigned threads = 0;
  const Control* control = nullptr;
  /// The most of `bytes` that has been used.
  u64 peak_bytes = 0;

  void note_use(u64 used) { peak_bytes = std::max(peak_bytes, used); }
};

}  // namespace kleene
