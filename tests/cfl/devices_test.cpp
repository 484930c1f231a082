// How "auto" moves the matching of calls to a GPU, and back.
#include <gmock/gmock.h>

#include "analysis/cfl/returns.hpp"
#include "analysis/grouping.hpp"
#include "engine/stand_in.hpp"
#include "plan/set_costs.hpp"

namespace kleene::test {
namespace {

constexpr u32 columns = 40'000;

/// Set 0 calls every entry, and each further set adds one entry to the last: few sets, much work.
SetSystem triangle() {
  SetSystem system{.set_count = 2 * columns + 1, .column_count = columns};
  system.copies = group_pairs(system.set_count, [](auto add) {
    for (u32 entry = 1; entry <= columns; ++entry) {
      add(entry, columns + entry);
      if (entry > 1) add(columns + entry - 1, columns + entry);
    }
  });
  for (u32 column = 0; column < columns; ++column)
    system.members.push_back({column, 0, column + 1});
  system.family_offsets.push_back(columns);
  system.wanted = {2 * columns};
  return system;
}

class SetsStandIn final : public StandIn {
 public:
  SetsStandIn(Script& script, const std::function<void()>& before)
      : StandIn(script), before_(before) {}

  SetSolution solve_sets(const SetJob& job, Telemetry& telemetry) override {
    before_();
    return StandIn::solve_sets(job, telemetry);
  }

 private:
  const std::function<void()>& before_;
};

TEST(AutomaticDevice, TakesOverLongWorkUnlessItFails) {
  Script script{.kind = DeviceKind::cuda};
  int calls = 0;
  std::function<void()> before = [&] { ++calls; };
  const auto open = [&] { return std::make_unique<SetsStandIn>(script, before); };
  Engine::State engine{{}, DeviceSet({.threads = 1}, open)};
  ASSERT_NE(engine.devices.gpu(), nullptr);
  const auto device = [&, system = triangle()] {
    Invocation call(engine, nullptr);
    EXPECT_EQ(grammar::match_returns(call, Graph::from_edges({}), system, 0).sets.at(0).size(),
              columns);
    return call.report().device;
  };

  EXPECT_EQ(device(), "cuda:0");
  EXPECT_EQ(calls, 1);
  before = [] { throw MemoryError("full"); };
  EXPECT_EQ(device(), "cpu");
  EXPECT_NE(engine.devices.gpu(), nullptr);
  before = [] { throw DeviceError("lost"); };
  EXPECT_EQ(device(), "cpu");
  EXPECT_EQ(engine.devices.gpu(), nullptr);
}

TEST(AutomaticDevice, LeavesManySmallRoundsToTheCpu) {
  constexpr double second = 1e9;
  EXPECT_LT(gpu_set_ns(second, 20, 100'000, 30'000), second / 4);
  EXPECT_GT(gpu_set_ns(second, 200'000, 100'000, 30'000), second);
}

}  // namespace
}  // namespace kleene::test
