#include <thread>

#include "faults/rationing.hpp"
#include "faults/workloads.hpp"

namespace kleene::test {
namespace {

KLEENE_DEVICE_SUITE(Threads);

TEST_P(Threads, TenThousandMixedQueriesLeaveMemoryFlat) {
  constexpr int thread_count = 8;
  // More requests than the result cache holds, so that some are hits and most are not.
  std::vector<std::vector<Workload>> by_graph;
  for (std::uint64_t seed = 0; seed < 8; ++seed) by_graph.push_back(workloads(seed));

  driver_memory();
  Engine shared({.device = GetParam()});
  std::uint64_t next_seed = 0;
  const auto ask = [&](int queries) {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < thread_count; ++thread) {
      threads.emplace_back([&, random = Random(next_seed++), queries]() mutable {
        for (int turn = 0; turn < queries / thread_count && !HasFailure(); ++turn) {
          const std::vector<Workload>& kinds = by_graph[random.below(by_graph.size())];
          const Workload& work =
              kinds[std::min(random.below(kinds.size()), random.below(kinds.size()))];
          // Some graphs come and go.
          const Graph graph = turn % 8 == 0 ? work.graph.detached() : work.graph;
          try {
            EXPECT_TRUE(work.is_answered_by(work.run(shared, graph))) << work.name;
          } catch (const std::exception& error) {
            ADD_FAILURE() << work.name << ": " << error.what();
          }
        }
      });
    }
  };

  ask(3000);
  const std::int64_t warm_heap = heap_bytes();
  const DriverMemory warm = driver_memory();
  ask(7000);
  // Caches and pools are bounded, but what is in them varies.
  EXPECT_LT(heap_bytes() - warm_heap, 2 << 20);
  EXPECT_LT(driver_memory().blocks - warm.blocks, 100);
  EXPECT_LT(driver_memory().bytes - warm.bytes, 64 << 20);
}

}  // namespace
}  // namespace kleene::test
