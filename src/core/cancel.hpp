#pragma once

#include "kleene/control.hpp"
#include "kleene/error.hpp"

namespace kleene {

inline void throw_if_cancelled(const Control* control) {
  if (control != nullptr && control->cancelled.load(std::memory_order_relaxed)) {
    throw Interrupted("interrupted");
  }
}

}  // namespace kleene
