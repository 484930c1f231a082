// Makes allocations fail on cue, and counts what has not been freed.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace kleene::test {

/// While one lives, the allocations of its kind are granted `granted` times, and then refused:
/// once, or for good.
class Ration {
 public:
  enum Kind { host, device };

  Ration(Kind kind, std::int64_t granted, bool for_good);
  Ration(const Ration&) = delete;
  Ration& operator=(const Ration&) = delete;
  ~Ration();

  bool ran_out() const { return left_ < 0; }
  static bool refuses(Kind kind);

 private:
  Kind kind_;
  std::atomic<std::int64_t> left_;
  bool for_good_;
};

/// What `malloc` has handed out and not got back.
std::int64_t heap_bytes();

struct DriverMemory {
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;
};

/// Device and pinned memory taken since the first call, and not yet freed. That call must come
/// before a device `Ration`, and while no other thread uses the driver.
DriverMemory driver_memory();

}  // namespace kleene::test
