#include <sys/wait.h>

#include <numeric>

#include "runtime/devices.hpp"
#include "support.hpp"

namespace kleene::runtime {
namespace {

constexpr std::size_t mib = 1 << 20;

TEST(Devices, OneThatIsNotThereIsADeviceError) {
  EXPECT_THROW(Gpu(static_cast<int>(list_gpus().size())), DeviceError);
}

TEST(RoundedSize, StaysWithinItsStatedBound) {
  for (std::size_t bytes = 1; bytes < (std::size_t{1} << 40); bytes += bytes / 7 + 1) {
    const std::size_t rounded = rounded_size(bytes);
    ASSERT_GE(rounded, bytes);
    ASSERT_LE(rounded - bytes, std::clamp<std::size_t>(bytes / 8, 255, 2 * mib));
    ASSERT_EQ(rounded_size(rounded), rounded);
  }
}

TEST_F(GpuTest, IsListedAndActive) {
  EXPECT_EQ(list_gpus().at(0).name, gpu->info().name);
  EXPECT_TRUE(context_active(0));
  EXPECT_TRUE(compiler_installed(gpu->info()));
  EXPECT_LE(gpu->free_bytes(), gpu->info().memory_bytes);
}

TEST_F(GpuTest, PoolsReuseAndCount) {
  for (MemoryPool* pool : {&gpu->device_memory(), &gpu->pinned_memory()}) {
    const std::byte* first = pool->allocate(mib).data();
    EXPECT_EQ(pool->allocate(mib - 1).data(), first);
    const Buffer kept = pool->allocate(1);
    EXPECT_THAT(pool->usage(), testing::FieldsAre(256, mib, mib + 256));
    pool->trim();
    pool->reset_peak();
    EXPECT_THAT(pool->usage(), testing::FieldsAre(256, 256, 256));
  }
}

TEST_F(GpuTest, IdleMemoryIsBounded) {
  MemoryPool& pool = gpu->device_memory();
  for (std::size_t size = 32 * mib; size <= 48 * mib; size += 2 * mib) pool.allocate(size);
  EXPECT_LE(pool.usage().held, 48 * mib + MemoryPool::spare_bytes);
}

TEST_F(GpuTest, AFailedAllocationLeavesThePoolUsable) {
  MemoryPool& pool = gpu->device_memory();
  pool.allocate(mib);
  EXPECT_THROW(pool.allocate(2 * gpu->info().memory_bytes), MemoryError);
  EXPECT_THROW(pool.allocate(~std::size_t{0}), MemoryError);
  EXPECT_EQ(pool.usage().held, 0);
  EXPECT_EQ(pool.allocate(mib).size(), mib);
}

TEST_F(GpuTest, TransfersOfEverySizeComeBack) {
  for (const std::size_t count : {std::size_t{2}, 9 * mib + 3}) {
    std::vector<unsigned> sent(count);
    std::iota(sent.begin(), sent.end(), 1U);
    const Bytes bytes = std::as_bytes(std::span(sent));
    const Buffer buffer = gpu->device_memory().allocate(bytes.size());
    telemetry = {};
    gpu->upload(buffer.data(), bytes, telemetry);
    gpu->fill(buffer.data(), 0xff, sizeof(unsigned));
    sent[0] = ~0U;

    std::vector<unsigned> received(count);
    gpu->download(std::as_writable_bytes(std::span(received)), buffer.data(), telemetry);
    EXPECT_TRUE(received == sent);
    EXPECT_EQ(telemetry.upload_bytes, bytes.size());
    EXPECT_EQ(telemetry.readback_bytes, bytes.size());
    EXPECT_EQ(telemetry.host_waits, 2);
  }
}

TEST_F(GpuTest, AForkedChildGetsAnError) {
  Buffer inherited = gpu->device_memory().allocate(1);
  const pid_t child = fork();
  if (child == 0) {
    const bool refused =
        testing::Value([&] { gpu->device_memory().allocate(1); }, throws<DeviceError>("forked"));
    inherited = {};
    gpu.reset();
    _exit(refused && list_gpus().empty() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace kleene::runtime
