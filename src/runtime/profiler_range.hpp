#pragma once

namespace kleene::runtime {

/// Names a scope on a profiler's timeline, through NVTX. Costs a branch when none is attached.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();
};

}  // namespace kleene::runtime
