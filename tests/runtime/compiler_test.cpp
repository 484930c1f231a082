#include "runtime/compiler.hpp"

#include <fstream>

#include "runtime/kernel_cache.hpp"
#include "support.hpp"

namespace kleene::runtime {
namespace {

namespace fs = std::filesystem;

class KernelCacheTest : public CacheFolderTest {
 protected:
  fs::path only_entry() const { return fs::directory_iterator(folder / "kernels")->path(); }
};

TEST_F(KernelCacheTest, ADamagedEntryIsAMissAndIsReplaced) {
  const KernelCache cache;
  EXPECT_FALSE(cache.load({1, 2}));
  cache.store({1, 2}, "machine code");
  EXPECT_EQ(cache.load({1, 2}), "machine code");
  EXPECT_FALSE(cache.load({1, 3}));

  std::fstream(only_entry()).seekp(20).put('!');
  EXPECT_FALSE(cache.load({1, 2}));
  for (const int size : {20, 3, 0}) {
    cache.store({1, 2}, "machine code");
    EXPECT_TRUE(cache.load({1, 2}));
    fs::resize_file(only_entry(), size);
    EXPECT_FALSE(cache.load({1, 2}));
  }
}

TEST_F(KernelCacheTest, PrunesOnlyItsOwnLeastRecentlyUsed) {
  const KernelCache cache(folder, 2500);
  const std::string image(1000, 'x');
  cache.store({1, 0}, image);
  fs::last_write_time(only_entry(), fs::file_time_type::clock::now() - std::chrono::hours(1));
  std::ofstream(folder / "kernels/notes.txt") << std::string(5000, 'x');
  cache.store({2, 0}, image);
  cache.store({3, 0}, image);
  EXPECT_FALSE(cache.load({1, 0}));
  EXPECT_TRUE(cache.load({2, 0}));
  EXPECT_TRUE(cache.load({3, 0}));
  EXPECT_TRUE(fs::exists(folder / "kernels/notes.txt"));
}

TEST_F(KernelCacheTest, AnUnwritableFolderKeepsNothing) {
  std::ofstream(folder) << "a file is in the way";
  const KernelCache cache;
  cache.store({1, 2}, "machine code");
  EXPECT_FALSE(cache.load({1, 2}));
}

class Compiler : public CacheFolderTest {
 protected:
  void SetUp() override {
    try {
      find_nvrtc("sm_90");
    } catch (const DeviceError& error) {
      skip_unless_required(error);
    }
  }

  Telemetry telemetry;
  KernelSource source{R"(
#include "portable/types.hpp"
extern "C" __global__ void mark(kleene::u32* out) { *out = kleene::no_node; })"};
};

TEST_F(Compiler, CachesOnSourceOptionsAndArchitecture) {
  const std::string cubin = compile_to_cubin(source, "sm_90", telemetry);
  EXPECT_EQ(compile_to_cubin(source, "sm_90", telemetry), cubin);
  EXPECT_EQ(telemetry.kernel_cache_hits, 1);

  EXPECT_NE(compile_to_cubin(source, "sm_80", telemetry), cubin);
  source.options = {"-DUNUSED"};
  compile_to_cubin(source, "sm_90", telemetry);
  source.text += '\n';
  compile_to_cubin(source, "sm_90", telemetry);
  EXPECT_EQ(telemetry.kernel_cache_hits, 1);
}

TEST_F(Compiler, SeesAChangeToAHeaderOnDisk) {
  fs::create_directories(folder);
  const fs::path header = folder / "value.cuh";
  source.text = "#include \"" + header.native() + R"("
extern "C" __global__ void mark(int* out) { *out = VALUE; })";
  std::ofstream(header) << "#define VALUE 1\n";
  const std::string first = compile_to_cubin(source, "sm_90", telemetry);
  std::ofstream(header) << "#define VALUE 2\n";
  EXPECT_NE(compile_to_cubin(source, "sm_90", telemetry), first);
}

TEST_F(Compiler, EmitsPtx) {
  EXPECT_THAT(compile_to_ptx(source, "sm_90"), testing::HasSubstr(".entry mark"));
}

TEST_F(Compiler, ReportsTheLog) {
  source.text += "int broken = undeclared_name;";
  EXPECT_THAT([&] { compile_to_cubin(source, "sm_90", telemetry); },
              throws<InputError>("undeclared_name"));
}

TEST(Nvrtc, AWrongLibraryIsNamed) {
  const auto compile = [] { compile_to_ptx({}, "sm_90"); };
  const Variable missing("KLEENE_NVRTC", "/nowhere/libnvrtc.so");
  EXPECT_THAT(compile, throws<DeviceError>("/nowhere/libnvrtc.so"));
  const Variable another("KLEENE_NVRTC", "libm.so.6");
  EXPECT_THAT(compile, throws<DeviceError>("is not NVRTC 12 or later"));
}

}  // namespace
}  // namespace kleene::runtime
