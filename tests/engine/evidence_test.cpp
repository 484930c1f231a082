#include "engine/evidence.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "kleene/engine.hpp"
#include "plan/figures.hpp"

namespace kleene::test {
namespace {

/// Points the cache at a folder of its own.
class Tune : public testing::Test {
 protected:
  void SetUp() override {
    if (const char* folder = std::getenv(variable)) previous_ = folder;
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    setenv(variable, folder_.c_str(), 1);
  }

  void TearDown() override {
    setenv(variable, previous_.c_str(), 1);
    std::filesystem::remove_all(folder_);
  }

 private:
  static constexpr const char* variable = "KLEENE_CACHE_DIR";
  std::string previous_;
  std::string folder_ = testing::TempDir() + "kleene-XXXXXX";
};

TEST_F(Tune, StoresWhatItMeasuredForThatDeviceAlone) {
  const std::vector<PassMeasurement> measurements = Engine({.device = "cpu"}).tune();
  ASSERT_EQ(measurements.size(), 3);
  DeviceInfo device = devices().front();
  const Evidence stored(device);
  device.name += " Plus";
  const Evidence other(device);
  for (const PassMeasurement& measured : measurements) {
    const Pass pass = parse_pass(measured.pass);
    EXPECT_NEAR(static_cast<double>(stored.speedup(pass)), measured.off_ms / measured.on_ms * 10000,
                1);
    EXPECT_EQ(other.speedup(pass), cpu_figures.speedups[static_cast<std::size_t>(pass)]);
  }
}

}  // namespace
}  // namespace kleene::test
