#include "kleene/plan/topology.hpp"

#include <cmath>
#include <set>

#include "kleene/plan/fusion.hpp"
#include "kleene/plan/memory.hpp"
#include "kleene/plan/names.hpp"
#include "refusal.hpp"
#include "support/random.hpp"

namespace kleene::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TopologyDemand at_density(double density) {
  return {.sample = {.cost_ns = 1e6, .density = density},
          .node_count = 1'000'000,
          .edge_count = 4'000'000,
          .required_bytes = 50,
          .budget_bytes = 100,
          .overhead_ns = 1000};
}

TEST(Topology, FollowsTheDensityOfTheFrontier) {
  const std::vector<std::pair<double, Topology>> cases{{1e-5, Topology::warp_sparse},
                                                       {1e-3, Topology::sparse},
                                                       {0.03, Topology::hybrid},
                                                       {0.3, Topology::dense},
                                                       {0.95, Topology::block_dense}};
  std::set<std::string_view> reasons;
  for (const auto& [density, topology] : cases) {
    const TopologyDecision decision = plan_topology(at_density(density));
    EXPECT_EQ(name_of(decision.topology), name_of(topology));
    reasons.insert(decision.reason);
  }
  EXPECT_EQ(reasons.size(), cases.size());
}

TEST(Topology, TightMemoryRulesOutATransposeAndAWave) {
  TopologyDemand demand = at_density(0.95);
  demand.required_bytes = 91;
  demand.fusion_pressure = 1;
  const TopologyDecision decision = plan_topology(demand);
  EXPECT_EQ(decision.topology, Topology::sparse);
  EXPECT_EQ(decision.rule.allowed, sparse_topologies);
  EXPECT_DOUBLE_EQ(decision.memory_pressure, 0.91);
}

TEST(Topology, RoundsFuseWhereOverheadDominatesAndTheGridHasABarrier) {
  std::array demands{at_density(1e-3), at_density(1e-3), at_density(1e-3)};
  demands[0].sample.cost_ns = 2000;
  demands[1].fusion_pressure = 0.9;
  demands[2].sample.readback_bytes = 1 << 30;
  for (TopologyDemand& demand : demands) {
    EXPECT_EQ(plan_topology(demand).topology, Topology::fused_wave);
    demand.grid_barrier = false;
    EXPECT_EQ(plan_topology(demand).topology, Topology::sparse);
  }
}

TEST(Topology, ADensityThatWaversRoundAThresholdDoesNotFlap) {
  const double threshold = TopologyThresholds{}.bitmap_share;
  EXPECT_EQ(plan_topology(at_density(threshold * 0.95)).topology, Topology::sparse);
  std::optional<Topology> held;
  for (const double factor : {1.05, 0.95, 1.05, 0.9}) {
    held = plan_topology(at_density(threshold * factor), held).topology;
    EXPECT_EQ(held, Topology::hybrid);
  }
  EXPECT_EQ(plan_topology(at_density(threshold / 2), held).topology, Topology::sparse);
}

TEST(Topology, NamesParseBack) {
  EXPECT_EQ(parse_topology(name_of(Topology::block_dense)), Topology::block_dense);
  EXPECT_THAT([] { parse_shape("cube"); },
              testing::ThrowsMessage<InputError>(HasSubstr("grid, lanes, block")));
}

TEST(Memory, AddsItsPartsAndFallsBackToSparse) {
  MemoryDemand demand{.topology = Topology::dense,
                      .graph_bytes = graph_bytes(100, 8, 1000, 4),
                      .frontier_bytes = 100,
                      .scratch_bytes = 5000,
                      .sparse_scratch_bytes = 50,
                      .output_bytes = 50,
                      .budget_bytes = 9950};
  MemoryPlan plan = plan_memory(demand);
  EXPECT_EQ(std::tuple(plan.topology, plan.fell_back, plan.total_bytes),
            std::tuple(Topology::dense, false, 9950));
  demand.budget_bytes = 9949;
  plan = plan_memory(demand);
  EXPECT_EQ(std::tuple(plan.topology, plan.fell_back, plan.total_bytes),
            std::tuple(Topology::sparse, true, 5000));
  demand.budget_bytes = 4999;
  EXPECT_THAT([&] { plan_memory(demand); },
              testing::ThrowsMessage<MemoryError>(AllOf(HasSubstr("5000"), HasSubstr("4999"))));
  EXPECT_THAT([] { graph_bytes(1ULL << 62, 8, 0, 0); }, is_refused(Refusal::overflow));
}

TEST(Sample, TakesItsDensityFromUsefulSlots) {
  const Telemetry telemetry{.readback_bytes = 4096, .useful_slots = 3, .scheduled_slots = 8};
  EXPECT_EQ(useful_basis_points(telemetry), 3750);
  EXPECT_EQ(sample_of(telemetry, 123), (DispatchSample{123, 0.375, 4096}));
  EXPECT_EQ(useful_basis_points({}), 0);
}

TEST(Fusion, TheCostlierDispatchGetsMorePressureInTheCallersStorage) {
  const std::vector<DispatchSample> samples{{10, 0, 0}, {20, 1, 4096}};
  std::vector<double> pressures(8);
  const double* storage = pressures.data();
  fusion_pressure(samples, {.overhead_ns = 5, .steps = 8, .step_size = 0.25}, pressures);
  ASSERT_EQ(pressures.size(), 2);
  EXPECT_GT(pressures[1], pressures[0]);
  EXPECT_EQ(pressures.data(), storage);
}

TEST(Fusion, RefusesBadSamplesAndSettings) {
  const auto relaxing = [](DispatchSample second, FusionRelaxation relaxation) {
    return [=] {
      std::vector<double> pressures;
      fusion_pressure(std::vector{DispatchSample{}, second}, relaxation, pressures);
    };
  };
  for (const DispatchSample bad : {DispatchSample{1, 1.5}, {1, NAN}, {-1}, {HUGE_VAL}, {NAN}}) {
    EXPECT_THAT(relaxing(bad, {}), is_refused(Refusal::bad_sample, "sample 1"));
  }
  EXPECT_THAT(relaxing({}, {.steps = 0}), is_refused(Refusal::no_steps));
  for (const double size : {0.0, 1.5, double{NAN}}) {
    EXPECT_THAT(relaxing({}, {.step_size = size}), is_refused(Refusal::bad_step_size));
  }
  EXPECT_THAT(relaxing({}, {.overhead_ns = -1}), is_refused(Refusal::bad_overhead));
}

TEST(Fusion, PressureStaysInRangeAndRisesWithOverhead) {
  Random random(1);
  const auto share = [&] { return static_cast<double>(random.below(101)) / 100; };
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<DispatchSample> samples(random.below(6));
    for (DispatchSample& sample : samples) sample = {share() * 100, share(), random.below(3)};
    FusionRelaxation relaxation{share() * 100, 1 + static_cast<unsigned>(random.below(40)),
                                1 - share() / 2};
    std::vector<double> lower;
    std::vector<double> higher;
    fusion_pressure(samples, relaxation, lower);
    relaxation.overhead_ns += 10;
    fusion_pressure(samples, relaxation, higher);
    for (std::size_t at = 0; at < samples.size(); ++at) {
      ASSERT_TRUE(0 <= lower[at] && lower[at] <= higher[at] && higher[at] <= 1) << trial;
    }
  }
}

}  // namespace
}  // namespace kleene::test
