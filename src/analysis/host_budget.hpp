#pragma once

#include <algorithm>

#include "engine/pass_choice.hpp"
#include "kleene/engine.hpp"

namespace kleene {

/// The bytes for a pass that the host runs in place of a search.
inline u64 host_budget(const EngineOptions& options) {
  return std::min(options.memory_bytes != 0 ? options.memory_bytes : ~u64{0}, host_scratch_bytes());
}

}  // namespace kleene
