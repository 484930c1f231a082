#pragma once

#include <vector>

#include "backend/backend.hpp"

namespace kleene::cpu {

/// A batch with the queries that can go nowhere moved to its end. In a directed graph they are
/// often most, and each would leave a lane of a traversal idle.
class PackedJob {
 public:
  PackedJob(const Job& job, const Layout& layout);
  PackedJob(const PackedJob&) = delete;
  PackedJob& operator=(const PackedJob&) = delete;

  const Job& job() const { return job_; }
  /// The number that each query had. Empty if none has moved.
  std::span<const u32> origins() const { return origins_; }

 private:
  Job job_;
  std::vector<u32> origins_;
  std::vector<u32> seed_offsets_;
  std::vector<NodeId> seeds_;
};

}  // namespace kleene::cpu
