#include "plan/strategy.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <utility>

namespace kleene::test {
namespace {

Search search_over(double depth, Analysis analysis, u64 queries) {
  return {.analysis = analysis,
          .query_count = queries,
          .profile = {.node_count = 1 << 22, .depth = depth, .reach_share = 1},
          .arc_count = 1 << 26,
          .max_weight = 255};
}

Strategy on_gpu(const Search& search, std::optional<Topology> topology = {}) {
  return choose_strategy(search, DeviceKind::cuda, 132, {}, topology);
}

TEST(Strategy, TheShapeFollowsDepthAndTheNumberOfQueries) {
  EXPECT_EQ(on_gpu(search_over(7, Analysis::hops, 1)).shape, Shape::grid);
  EXPECT_EQ(on_gpu(search_over(7, Analysis::hops, 1024)).shape, Shape::lanes);
  EXPECT_EQ(on_gpu(search_over(3000, Analysis::hops, 1)).shape, Shape::grid);
  EXPECT_EQ(on_gpu(search_over(3000, Analysis::hops, 1024)).shape, Shape::block);
  EXPECT_EQ(on_gpu(search_over(7, Analysis::hops, 1024), Topology::sparse).shape, Shape::grid);
}

TEST(Strategy, BitsThatMoveTogetherShareLanesOnADeepGraph) {
  Search what_ifs = search_over(3000, Analysis::hops, 1024);
  what_ifs.same_seeds = true;
  EXPECT_EQ(on_gpu(what_ifs).shape, Shape::lanes);
  what_ifs.analysis = Analysis::distances;
  EXPECT_EQ(on_gpu(what_ifs).shape, Shape::block);

  Search facts = search_over(3000, Analysis::reach, 1024);
  EXPECT_EQ(choose_strategy(facts, DeviceKind::cpu, 8, {}, {}).shape, Shape::block);
  facts.arc_count = facts.profile.node_count;
  EXPECT_EQ(choose_strategy(facts, DeviceKind::cpu, 8, {}, {}).shape, Shape::lanes);
}

TEST(Strategy, ACpuTakesLanesOnlyWhereEnoughQueriesShareEachRound) {
  const auto shape_of = [](const Search& search) {
    return choose_strategy(search, DeviceKind::cpu, 8, {}, {}).shape;
  };
  const Search many = search_over(7, Analysis::hops, 1024);
  EXPECT_EQ(shape_of(many), Shape::lanes);
  EXPECT_EQ(shape_of(search_over(7, Analysis::hops, 8)), Shape::grid);
  EXPECT_EQ(shape_of(search_over(30, Analysis::hops, 64)), Shape::block);

  Search apart = many;
  apart.profile.reach_share = 1e-5;
  EXPECT_EQ(shape_of(apart), Shape::block);
  Search rows = many;
  rows.every_row = true;
  EXPECT_EQ(shape_of(rows), Shape::block);
  rows.arc_count = 400;
  EXPECT_EQ(shape_of(rows), Shape::lanes);
}

TEST(Strategy, DistancesAreAsNarrowAsIsLikelyToHold) {
  Search search = search_over(7, Analysis::distances, 1024);
  EXPECT_EQ(on_gpu(search).values, ValueKind::narrow16);
  search.max_weight = 1e6;
  EXPECT_EQ(on_gpu(search).values, ValueKind::narrow32);
  search.least_values = ValueKind::wide;
  EXPECT_EQ(on_gpu(search).values, ValueKind::wide);
}

TEST(Strategy, EveryForcedCombinationIsValid) {
  for (unsigned code = 0; code < 2 * 2 * 3 * 2 * 3 * topology_count; ++code) {
    SCOPED_TRACE(code);
    unsigned rest = code;
    const auto next = [&](unsigned kinds) { return std::exchange(rest, rest / kinds) % kinds; };
    const auto device = static_cast<DeviceKind>(next(2));
    const double depth = next(2) == 0 ? 7 : 3000;
    Search search = search_over(depth, static_cast<Analysis>(next(3)), 300);
    search.limits = next(2) == 1;
    const auto shape = static_cast<Shape>(next(3));
    const Strategy strategy =
        choose_strategy(search, device, 8, shape, static_cast<Topology>(rest));

    ASSERT_EQ(strategy.shape, shape);
    ASSERT_GE(strategy.width, strategy.least_width);
    ASSERT_TRUE(shape == Shape::lanes ? std::has_single_bit(strategy.width)
                                      : strategy.values != ValueKind::narrow16);
    const bool waves_of_bits = strategy.values == ValueKind::bit && shape != Shape::block &&
                               (strategy.topologies & topology_bit(Topology::fused_wave)) != 0;
    ASSERT_FALSE(waves_of_bits && (search.analysis != Analysis::reach || search.limits));
  }
}

}  // namespace
}  // namespace kleene::test
