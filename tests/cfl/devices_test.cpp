// How "auto" moves the matching of calls to a GPU, and back.
#include <gmock/gmock.h>

#include "analysis/cfl/returns.hpp"
#include "engine/stand_in.hpp"
#include "graph/grouping.hpp"
#include "plan/set_costs.hpp"

namespace kleene::test {
namespace {

constexpr u32 columns = 32'000;

/// Set 0 calls every entry. A hub gathers those and hands them to many: few sets, much work.
SetSystem fan() {
  constexpr u32 hub = columns + 1;
  SetSystem system{.set_count = hub + columns / 2, .column_count = columns};
  system.copies = group_pairs(system.set_count, [&](auto add) {
    for (u32 entry = 1; entry < hub; ++entry) add(entry, hub);
    for (u32 set = hub + 1; set < system.set_count; ++set) add(hub, set);
  });
  for (u32 column = 0; column < columns; ++column)
    system.members.push_back({column, 0, column + 1});
  system.family_offsets.push_back(columns);
  system.wanted = {hub + 1};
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
  const auto device = [&, system = fan()] {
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

TEST(AutomaticDevice, LeavesManyRoundsAndLongChainsToTheCpu) {
  constexpr double second = 1e9;
  SetShape shape{.sets = 1e5, .columns = 2e4, .joins = 3e4, .depth = 50};
  EXPECT_LT(gpu_set_ns(shape, second, 20), second / 4);
  EXPECT_GT(gpu_set_ns(shape, second, 200'000), second);
  shape.depth = 8e4;
  EXPECT_GT(gpu_set_ns(shape, second, 1), second);
}

}  // namespace
}  // namespace kleene::test
