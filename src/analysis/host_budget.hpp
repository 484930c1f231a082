#pragma once

#include <algorithm>

#include "core/parallel.hpp"
#include "engine/invocation.hpp"
#include "engine/pass_choice.hpp"

namespace kleene {

/// The bytes for a pass that the host runs in place of a search.
inline u64 host_budget(const EngineOptions& options) {
  return std::min(options.memory_bytes != 0 ? options.memory_bytes : ~u64{0}, host_scratch_bytes());
}

/// How many threads of so many bytes that allows for so many tasks. Notes their memory as used.
inline unsigned host_threads(Invocation& call, u64 bytes_each, u64 tasks) {
  const EngineOptions& options = call.engine().options;
  const u64 threads =
      std::min<u64>({host_budget(options) / bytes_each, thread_count(options.threads), tasks});
  call.note_memory(threads * bytes_each);
  return static_cast<unsigned>(threads);
}

}  // namespace kleene
