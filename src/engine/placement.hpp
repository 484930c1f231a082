// Where a request's batches go and how much memory they get, given what has happened to it so far.
#pragma once

#include <exception>
#include <optional>

#include "engine/invocation.hpp"
#include "engine/schedule.hpp"
#include "kleene/error.hpp"

namespace kleene {

class Placement {
 public:
  Placement(Invocation& call, const Queries& queries, GraphHistory& history, bool long_run)
      : call_(call),
        devices_(call.engine().devices),
        queries_(queries),
        history_(history),
        long_run_(long_run) {}

  /// For this many queries like those that the schedule has gathered.
  DeviceChoice choose(const Schedule& schedule, u64 query_count);
  /// Between two batches on the CPU: whether the queries that are left had better go to a GPU.
  bool outgrows_cpu(const Schedule& schedule, u64 query_count);
  u64 budget(const Lease& lease) const;
  /// The CPU may prove slower than its estimate, and what it loses to a GPU adds up.
  void note_batch(const Device& device, u64 query_count, double estimated_ns, double ns);

  /// Runs the planning or, given its bytes, a batch. False means that it failed in a way that a new
  /// plan may get round: with the device emptied, with less memory, or on the CPU.
  template <class Step>
  bool survives(Lease& lease, std::optional<u64> batch_bytes, Step step) {
    try {
      step();
      return true;
    } catch (const MemoryError& error) {
      recover(error, lease, batch_bytes);
    } catch (const DeviceError& error) {
      if (!can_leave(lease)) throw;
      devices_.give_up_on_gpu();
      note(error);
    }
    return false;
  }

 private:
  bool can_leave(const Lease& lease) const;
  void recover(const MemoryError& error, Lease& lease, std::optional<u64> batch_bytes);
  void note(const Error& error);

  Invocation& call_;
  DeviceSet& devices_;
  const Queries& queries_;
  GraphHistory& history_;
  bool long_run_;

  /// The last failed allocation, and what failures have cut the budget to.
  std::exception_ptr failure_;
  std::optional<u64> cap_;
  bool gpu_too_small_ = false;
  /// What the CPU lost on earlier requests hints at more to come. What is left of this one is
  /// known.
  std::optional<double> earlier_regret_ns_;
  double gpu_query_ns_ = 0;
  /// Of the batches that ran on the CPU.
  double cpu_estimated_ns_ = 0;
  double cpu_measured_ns_ = 0;
  /// What that was at the last choice.
  double chosen_at_ns_ = 0;
};

}  // namespace kleene
