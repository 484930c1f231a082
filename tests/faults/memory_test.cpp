// Whichever allocation fails, the call gives the right answer or says that memory ran out, and the
// next call is right.
#include <filesystem>
#include <fstream>

#include "faults/rationing.hpp"
#include "faults/workloads.hpp"
#include "kleene/generate.hpp"
#include "kleene/write.hpp"
#include "runtime/support.hpp"
#include "support/files.hpp"

namespace kleene::test {
namespace {

/// Runs `step` under a ration, and returns whether that ran out.
bool starve(Ration::Kind kind, std::int64_t granted, bool for_good,
            const std::function<void()>& step) {
  const Ration ration(kind, granted, for_good);
  try {
    step();
    return ration.ran_out();
  } catch (const MemoryError&) {
    if (!ration.ran_out()) throw;
  } catch (const std::bad_alloc&) {
    if (!ration.ran_out()) throw;
  }
  return true;
}

/// Calls `trial(granted, for_good)` with more and more granted, until nothing runs out. Far into a
/// long call, it takes longer strides. Returns about how many allocations the call makes.
std::int64_t sweep(const std::function<bool(std::int64_t, bool)>& trial) {
  std::int64_t granted = 0;
  for (const bool for_good : {false, true}) {
    granted = 0;
    while (!testing::Test::HasFailure() && trial(granted, for_good)) granted += 1 + granted / 150;
  }
  return granted;
}

bool survives(Engine& engine, const Workload& work, Ration::Kind kind, std::int64_t granted,
              bool for_good) {
  SCOPED_TRACE(work.name + " with allocations refused " + (for_good ? "from " : "at ") +
               std::to_string(granted));
  const Graph graph = work.graph.detached();
  std::optional<Answer> answer;
  const bool ran_out = starve(kind, granted, for_good, [&] { answer = work.run(engine, graph); });
  EXPECT_TRUE(!answer || work.is_answered_by(*answer));
  EXPECT_TRUE(work.is_answered_by(work.run(engine, graph))) << "the next call";
  return ran_out;
}

KLEENE_DEVICE_SUITE(HostMemory);

TEST_P(HostMemory, AnyAllocationOfARunMayFail) {
  for (const Workload& work : workloads()) {
    // So that the kernels are there: NVRTC and the driver do not allocate through us.
    work.run(engine(), work.graph);
    EXPECT_GT(sweep([&](std::int64_t granted, bool for_good) {
                return survives(engine(), work, Ration::host, granted, for_good);
              }),
              0);
  }
}

TEST(HostThreads, AnAllocationMayFailInATeam) {
  const GeneratedGraph generated = generate("urand10");
  Engine engine({.device = "cpu", .threads = 3, .result_cache = false});
  for (const Shape shape : shapes) {
    const Request request{.analysis = Analysis::distances,
                          .sources = {generated.sources[0], generated.sources[1]},
                          .direction = Direction::reverse,
                          .overrides = {.shape = shape}};
    const Workload work{"distances", generated.graph,
                        [&](Engine& on, const Graph& graph) { return on.run(graph, request); },
                        engine.run(generated.graph, request)};
    sweep([&](std::int64_t granted, bool for_good) {
      return survives(engine, work, Ration::host, granted, for_good);
    });
  }
}

using HostFiles = FileTest;

TEST_F(HostFiles, AnyAllocationMayFailBetweenAFileAndItsAnswer) {
  const std::string input = write("g.csv", "src,dst,cost,kind,note\na,b,1,x,\"i,j\"\nb,7,2.5,y,\n");
  const std::string saved = path("g.kg");
  const std::string output = path("out.tsv");
  const std::string whole = "query\tnode\tvalue\na\ta\t0\na\tb\t1\na\t7\t3.5\n";
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto open_before = descriptors();
  sweep([&](std::int64_t granted, bool for_good) {
    write("out.tsv", "earlier");
    const bool ran_out = starve(Ration::host, granted, for_good, [&] {
      save_graph(read_graph(input), saved);
      const Graph graph = read_graph(saved);
      const Request request{.analysis = Analysis::distances, .sources = {graph.node("a")}};
      const auto writer = make_writer(graph, request, {.path = output});
      Engine({.device = "cpu"}).run(graph, request, *writer);
      writer->finish();
    });
    EXPECT_THAT(bytes_of(output), testing::AnyOf(whole, ran_out ? "earlier" : whole)) << granted;
    EXPECT_EQ(descriptors(), open_before) << granted;
    return ran_out;
  });
}

using Card = DeviceTest;
INSTANTIATE_TEST_SUITE_P(, Card, testing::Values<std::string>("cuda"),
                         [](const auto& device) { return device.param; });

TEST_P(Card, AnyAllocationMayFailAndNoneLeaks) {
  const DriverMemory before = driver_memory();
  std::int64_t allocations = 0;
  for (const Workload& work : workloads()) {
    allocations += sweep([&](std::int64_t granted, bool for_good) {
      // A used engine would find the memory in its pools.
      Engine fresh({.device = GetParam(), .result_cache = false});
      return survives(fresh, work, Ration::device, granted, for_good);
    });
    EXPECT_EQ(driver_memory().bytes, before.bytes) << work.name;
  }
  EXPECT_GT(allocations, 0);
}

// No other test may use the card meanwhile.
TEST_P(Card, AnotherUserMayFillIt) {
  constexpr std::size_t mib = 1 << 20;
  const GeneratedGraph generated = generate("urand16");
  const Request request{.analysis = Analysis::hops,
                        .sources = {generated.sources.begin(), generated.sources.begin() + 1024},
                        .output = Output::per_node};
  const Answer expected = Engine({.device = "cpu"}).run(generated.graph, request);
  const auto is_right = [&](Engine& engine) {
    return same_answer(engine.run(generated.graph.detached(), request), expected, request.output);
  };

  // This one has seen an empty card, and plans for one.
  Engine early({.device = GetParam(), .result_cache = false});
  early.run(generated.graph, {.analysis = Analysis::hops, .sources = {0}});

  const runtime::Gpu other(0);
  std::vector<runtime::Buffer> taken;
  const auto leave = [&](std::size_t spare) {
    for (std::size_t size = std::size_t{1} << 36; size >= mib; size /= 2) {
      try {
        while (other.free_bytes() >= spare + size) {
          taken.push_back(other.device_memory().allocate(size));
        }
      } catch (const MemoryError&) {
        continue;  // What is free may be in smaller pieces.
      }
    }
  };

  leave(64 * mib);
  EXPECT_TRUE(is_right(early));
  for (const std::size_t spare : {16 * mib, 0 * mib}) {
    leave(spare);
    try {
      Engine late({.device = GetParam()});
      EXPECT_TRUE(is_right(late));
    } catch (const MemoryError& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("memory|budget|bytes"));
    }
  }
  Engine automatic;
  automatic.prepare(generated.graph, request);
  EXPECT_TRUE(is_right(automatic));

  taken.clear();
  other.device_memory().trim();
  EXPECT_TRUE(is_right(early));
}

TEST_P(Card, ADamagedOrUnwritableKernelCacheCostsOnlyACompile) {
  namespace fs = std::filesystem;
  const fs::path folder = testing::TempDir() + "kleene-damaged-" + std::to_string(getpid());
  const runtime::Variable cache("KLEENE_CACHE_DIR", folder);
  const Graph graph = parse_graph("0>1 2>3", 5).graph();
  const auto cache_hits = [&] {
    Engine fresh({.device = GetParam()});
    const Components found = components(fresh, graph);
    EXPECT_EQ(found.count, 3);
    return found.report.telemetry.kernel_cache_hits;
  };
  EXPECT_EQ(cache_hits(), 0);
  for (const fs::path& entry : fs::directory_iterator(folder / "kernels")) {
    std::fstream(entry).seekp(200) << "damage";
  }
  EXPECT_EQ(cache_hits(), 0);
  EXPECT_GT(cache_hits(), 0);
  fs::remove_all(folder);
  std::ofstream(folder) << "a file is in the way";
  EXPECT_EQ(cache_hits(), 0);
  fs::remove(folder);
}

}  // namespace
}  // namespace kleene::test
