
#include <thread>

#include "runtime/driver.hpp"
#include "support.hpp"

namespace kleene::runtime {
namespace {

using Numbers = std::vector<unsigned>;

const KernelSource source{R"(
#define KERNEL(name) \
  extern "C" __global__ void name(unsigned factor, const unsigned* in, unsigned* out)
KERNEL(add_scaled) { out[threadIdx.x] += factor * in[threadIdx.x]; }
KERNEL(reverse) {
  extern __shared__ unsigned kept[];
  kept[factor + threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = kept[factor + blockDim.x - 1 - threadIdx.x];
}
KERNEL(meet) {
  atomicAdd(&out[0], factor);
  while (atomicAdd(&out[0], 0) < factor * gridDim.x) __nanosleep(20);
  atomicAdd(&out[1], 1);
}
extern "C" __global__ void await_flag(const volatile unsigned* flag, unsigned* out) {
  while (*flag == 0) __nanosleep(100);
  *out = *flag;
})"};

Numbers numbers_of(Ticket& ticket, Telemetry* telemetry = nullptr) {
  const auto numbers = view_as<unsigned>(ticket.wait(telemetry)[0]);
  return {numbers.begin(), numbers.end()};
}

class PipelineTest : public GpuTest {
 protected:
  Pipeline make(PipelineOptions options = {}) { return {source, options, gpu, nullptr}; }

  /// The output is as long as the input.
  Ticket submit(std::span<const Stage> stages, const Pipeline& pipeline, unsigned factor,
                const Numbers& in, Telemetry* counts) const {
    const std::array inputs{by_value(factor),
                            KernelInput{std::as_bytes(std::span(in)), input_passing}};
    const std::array outputs{KernelOutput{in.size() * sizeof(unsigned), output_passing}};
    return pipeline.submit({.stages = stages,
                            .inputs = inputs,
                            .outputs = outputs,
                            .replay = replay,
                            .residents = residents},
                           counts);
  }

  Numbers run(const std::vector<Stage>& stages, const Pipeline& pipeline, unsigned factor,
              const Numbers& in) {
    Ticket ticket = submit(stages, pipeline, factor, in, &telemetry);
    return numbers_of(ticket, &telemetry);
  }

  Passing input_passing = Passing::copied;
  Passing output_passing = Passing::copied;
  bool replay = true;
  std::vector<Identity> residents;
};

TEST_F(PipelineTest, EveryWayOfPassingSeesFreshInputs) {
  for (unsigned way = 0; way < 8; ++way) {
    input_passing = (way & 1) != 0 ? Passing::mapped : Passing::copied;
    output_passing = (way & 2) != 0 ? Passing::mapped : Passing::copied;
    replay = (way & 4) != 0;
    const Pipeline pipeline = make();
    const Stage stage{pipeline.kernel("add_scaled"), {1}, {2}};
    telemetry = {};
    for (unsigned i = 1; i <= 5; ++i) {
      EXPECT_EQ(run({stage, stage}, pipeline, i, {i, 7}), (Numbers{2 * i * i, 14 * i})) << way;
    }
    EXPECT_EQ(telemetry.launches, 10);
    EXPECT_EQ(telemetry.graph_replays, replay ? 4 : 0);
    EXPECT_EQ(telemetry.host_waits, 5);
    EXPECT_EQ(telemetry.upload_bytes, 40);
    EXPECT_EQ(telemetry.readback_bytes, 40);
  }
}

TEST_F(PipelineTest, ReplaySurvivesBuffersThatMove) {
  const Pipeline pipeline = make();
  const Stage stage{pipeline.kernel("add_scaled"), {1}, {1}};
  std::vector<Buffer> squatters;
  unsigned factor = 0;
  for (const std::size_t count : {1, 1, 1, 500, 1, 1, 50000, 50000, 50000, 1, 1, 50000}) {
    Numbers expected(count);
    expected[0] = 3 * ++factor;
    EXPECT_TRUE(run({stage}, pipeline, factor, Numbers(count, 3)) == expected) << factor;
    if (factor % 2 == 0) squatters.push_back(gpu->device_memory().allocate(400000));
    if (factor % 3 == 0) gpu->pinned_memory().trim();
  }
  EXPECT_GT(telemetry.graph_replays, 0);
}

TEST_F(PipelineTest, ReplaySurvivesBuffersThatReturnToTheSameAddress) {
  const Pipeline pipeline = make();
  const Stage stage{pipeline.kernel("add_scaled"), {1}, {1}};
  for (unsigned factor = 1; factor <= 12; ++factor) {
    EXPECT_EQ(run({stage}, pipeline, factor, Numbers(1 << 20, 3))[0], 3 * factor);
    if (factor % 3 != 0) continue;
    gpu->device_memory().trim();
    gpu->pinned_memory().trim();
  }
  EXPECT_EQ(telemetry.graph_replays, 8);
}

TEST_F(PipelineTest, ACooperativeGridMeetsAtABarrier) {
  const Pipeline pipeline = make();
  const Kernel meet = pipeline.kernel("meet");
  const unsigned blocks = pipeline.resident_blocks(meet, 1);
  Stage stage{.kernel = meet, .grid = {blocks}, .cooperative = true};
  for (unsigned i = 1; i <= 4; ++i)
    EXPECT_EQ(run({stage}, pipeline, i, {0, 0}), (Numbers{i * blocks, blocks}));
  EXPECT_EQ(telemetry.graph_replays, 3);

  stage.grid.x = 2 * blocks;
  for (int i = 0; i < 2; ++i) EXPECT_THROW(run({stage}, pipeline, 1, {0, 0}), InputError);
}

TEST_F(PipelineTest, AllSharedMemoryIsAvailable) {
  const Pipeline pipeline = make();
  const unsigned bytes = gpu->shared_bytes_per_block();
  const Stage stage{pipeline.kernel("reverse"), {1}, {3}, bytes};
  EXPECT_EQ(run({stage}, pipeline, bytes / 4 - 3, {1, 2, 3}), (Numbers{3, 2, 1}));
}

TEST_F(PipelineTest, APureOneAnswersABatchLargerThanThePoolWithoutALaunch) {
  const Pipeline pipeline = make({.pure = true});
  const std::array stages{Stage{pipeline.kernel("add_scaled"), {1}, {1}}};
  for (int pass = 0; pass < 2; ++pass) {
    std::vector<Ticket> tickets(20);
    for (unsigned i = 0; i < 20; ++i) tickets[i] = submit(stages, pipeline, i, {5}, &telemetry);
    for (unsigned i = 0; i < 20; ++i) EXPECT_EQ(numbers_of(tickets[i], &telemetry), Numbers{5 * i});
    EXPECT_EQ(telemetry.launches, 20);
    EXPECT_EQ(telemetry.host_waits, 20);
  }
  EXPECT_EQ(telemetry.result_cache_hits, 20);

  EXPECT_EQ(run({stages[0], stages[0]}, pipeline, 1, {5}), Numbers{10});
  residents = {std::make_shared<int>()};
  run({stages[0]}, pipeline, 1, {5});
  EXPECT_EQ(telemetry.result_cache_hits, 20);
}

TEST_F(PipelineTest, APollCanStopAKernelAndIsNotCached) {
  const Pipeline pipeline = make({.pure = true});
  const Buffer flag = gpu->pinned_memory().allocate(sizeof(unsigned));
  volatile unsigned* const address = flag.data<unsigned>();
  const std::array stages{Stage{pipeline.kernel("await_flag")}};
  const std::array inputs{by_value(address)};
  const std::array outputs{KernelOutput{sizeof(unsigned)}};
  for (unsigned value = 1; value <= 2; ++value) {
    *address = 0;
    Ticket ticket = pipeline.submit({stages, inputs, outputs});
    EXPECT_EQ(view_as<unsigned>(ticket.wait(nullptr, [&] { *address = value; })[0])[0], value);
  }
}

TEST_F(PipelineTest, ATicketOutlivesItsPipeline) {
  Ticket ticket;
  EXPECT_THROW(ticket.wait(), InputError);
  {
    const Pipeline pipeline = make();
    ticket = submit(std::array{Stage{pipeline.kernel("add_scaled")}}, pipeline, 6, {7}, nullptr);
  }
  EXPECT_EQ(numbers_of(ticket), Numbers{42});
  ticket = {};
  EXPECT_EQ(gpu->device_memory().usage().used, 0);
  EXPECT_EQ(gpu->pinned_memory().usage().used, 0);
}

TEST_F(PipelineTest, ServesManyThreads) {
  const Pipeline pipeline = make();
  std::vector<std::jthread> threads(8);
  for (unsigned id = 0; id < threads.size(); ++id) {
    threads[id] = std::jthread([&, id] {
      const std::array stages{
          Stage{.kernel = pipeline.kernel("add_scaled"), .cooperative = id % 2 == 0}};
      for (unsigned i = 0; i < 100; ++i) {
        Ticket ticket = submit(stages, pipeline, id, {i}, nullptr);
        EXPECT_EQ(numbers_of(ticket), Numbers{id * i});
      }
    });
  }
}

TEST_F(PipelineTest, ABadCallIsRefusedAndHarmless) {
  const Pipeline pipeline = make();
  const Stage good{pipeline.kernel("add_scaled")};
  EXPECT_THAT([&] { pipeline.kernel("absent"); }, throws<InputError>("no kernel 'absent'"));
  EXPECT_THROW(run({}, pipeline, 1, {1}), InputError);
  EXPECT_THROW(run({good}, make(), 1, {1}), InputError);
  EXPECT_THAT(([&] {
                run({good, {good.kernel, {1}, {4096}}}, pipeline, 1, {1});
              }),
              throws<InputError>("4096x1x1 threads"));
  if (driver().cuFuncGetParamInfo != nullptr) {
    EXPECT_THAT(([&] { run({{pipeline.kernel("await_flag")}}, pipeline, 1, {1}); }),
                throws<InputError>("takes 2 parameters"));
    input_passing = Passing::value;
    EXPECT_THAT(([&] { run({good}, pipeline, 1, {1}); }),
                throws<InputError>("takes 8 bytes, got a value of 4"));
    input_passing = Passing::copied;
  }
  EXPECT_EQ(run({good}, pipeline, 2, {3}), Numbers{6});
}

TEST_F(PipelineTest, RunsPtx) {
  KernelSource ptx{compile_to_ptx(source, gpu->info().architecture), Language::ptx};
  const Pipeline pipeline(ptx);
  EXPECT_EQ(run({{pipeline.kernel("add_scaled")}}, pipeline, 2, {3}), Numbers{6});
  ptx.text += "nonsense";
  EXPECT_THAT([&] { Pipeline{ptx}; }, throws<InputError>("nonsense"));
}

}  // namespace
}  // namespace kleene::runtime
