#include "engine/evidence.hpp"

#include <gtest/gtest.h>

#include "kleene/engine.hpp"
#include "own_cache.hpp"
#include "plan/figures.hpp"

namespace kleene::test {
namespace {

using Tune = OwnCache;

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
