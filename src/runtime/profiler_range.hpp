#pragma once

namespace kleene::runtime {

/// Names a scope on a profiler's timeline, through NVTX. Does nothing when none is attached.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();
};

}  // namespace kleene::runtime
