#include "kleene/plan/batching.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "refusal.hpp"
#include "support/random.hpp"

namespace kleene::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Ids = std::vector<std::uint64_t>;

QueryDemand query(std::uint64_t id, std::uint64_t frontier, std::uint64_t scratch,
                  std::uint64_t output) {
  return {.id = id,
          .graph_bytes = 4096,
          .frontier_bytes = frontier,
          .scratch_bytes = scratch,
          .output_bytes = output};
}

BatchPlan planned(const std::vector<QueryDemand>& queries, std::uint64_t budget) {
  BatchPlan plan;
  plan_batches(queries, budget, plan);
  return plan;
}

std::vector<Ids> ids_of(const BatchPlan& plan) {
  std::vector<Ids> groups;
  for (const QueryGroup& group : plan.groups) {
    Ids& ids = groups.emplace_back();
    for (const IdRange& range : plan.ids(group)) {
      for (std::uint64_t at = 0; at < range.count; ++at) ids.push_back(range.first + at);
    }
  }
  return groups;
}

TEST(Batching, LikeQueriesShareOneLaunchAndOneUpload) {
  const BatchPlan plan =
      planned({query(3, 64, 128, 32), query(1, 32, 64, 16), query(2, 48, 96, 24)}, 8192);
  EXPECT_THAT(ids_of(plan), ElementsAre(Ids{1, 2, 3}));
  EXPECT_EQ(plan.launch_count(), 1);
  EXPECT_EQ(plan.launches_avoided, 2);
  EXPECT_EQ(plan.host_waits_avoided, 2);
  EXPECT_EQ(plan.upload_bytes_avoided, 8192);
  EXPECT_EQ(plan.cold_uploads, 1);
  EXPECT_EQ(plan.cold_upload_bytes, 4096);
  EXPECT_EQ(plan.warm_reuses, 2);
  EXPECT_EQ(plan.peak_bytes, 4096 + 144 + 128 + 72);
}

TEST(Batching, SixtyFourSmallQueriesAreOneLaunch) {
  std::vector<QueryDemand> queries;
  queries.reserve(64);
  for (std::uint64_t id = 0; id < 64; ++id) queries.push_back(query(id, 4, 8, 4));
  EXPECT_EQ(planned(queries, 16384).launch_count(), 1);
}

TEST(Batching, ASplitGroupUploadsItsGraphOnce) {
  const BatchPlan plan =
      planned({query(0, 60, 10, 40), query(1, 60, 10, 40), query(2, 60, 10, 40)}, 4096 + 210);
  EXPECT_THAT(ids_of(plan), ElementsAre(Ids{0, 1}, Ids{2}));
  EXPECT_EQ(plan.cold_uploads, 1);
}

TEST(Batching, ARangeOfQueriesIsSplitWithoutListingThem) {
  const BatchPlan plan = planned(
      {{.frontier_bytes = 1, .count = 3'000'000'001, .launch_limit = 1'000'000'000}}, 1ULL << 40);
  ASSERT_EQ(plan.launch_count(), 4);
  EXPECT_EQ(plan.ids(plan.groups.back()).front().first, 3'000'000'000);
}

TEST(Batching, RefusesBadInput) {
  const QueryDemand one = query(7, 4, 8, 4);
  EXPECT_THAT([&] { planned({one, one}, 8192); }, is_refused(Refusal::duplicate_query, "7"));
  EXPECT_THAT(
      [&] {
        planned({one, {.id = 5, .graph_key = 1, .count = 3}}, 8192);
      },
      is_refused(Refusal::duplicate_query, "7"));
  EXPECT_THAT([&] { planned({one}, 0); }, is_refused(Refusal::zero_budget));
  EXPECT_THAT(
      [&] {
        planned({one, {.graph_bytes = 100}}, 8192);
      },
      is_refused(Refusal::two_graph_sizes, "4096"));
  EXPECT_THAT([&] { planned({query(0, ~0ULL, 0, 1)}, 8192); }, is_refused(Refusal::overflow));
  EXPECT_THAT([&] { planned({one}, 4111); },
              testing::ThrowsMessage<MemoryError>(AllOf(HasSubstr("4112"), HasSubstr("4111"))));
}

TEST(Batching, AWarmPlanKeepsItsStorage) {
  const std::vector queries{query(0, 60, 10, 40), query(1, 60, 10, 40)};
  BatchPlan plan = planned(queries, 4210);
  const auto storage = [&] {
    return std::tuple(plan.groups.data(), plan.ranges.data(), plan.order.data());
  };
  const auto before = storage();
  plan_batches(queries, 4210, plan);
  EXPECT_EQ(storage(), before);
  EXPECT_EQ(plan.cold_uploads, 1);
}

TEST(Batching, EveryQueryLandsInOneGroupWithinTheBudget) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<QueryDemand> queries;
    std::map<std::uint64_t, QueryDemand> by_id;
    for (std::uint64_t place = random.below(30); place > 0; --place) {
      const std::uint64_t graph = random.below(3);
      queries.push_back({place * 10, graph, random.below(2), 100 * graph, random.below(50),
                         random.below(200), random.below(50), 1 + random.below(9),
                         1 + random.below(20)});
      for (std::uint64_t at = 0; at < queries.back().count; ++at)
        by_id[place * 10 + at] = queries.back();
    }
    const std::uint64_t budget = 500 + random.below(1000);
    const BatchPlan plan = planned(queries, budget);

    std::vector<std::array<std::uint64_t, 3>> order;
    const std::vector<Ids> groups = ids_of(plan);
    for (std::size_t at = 0; at < groups.size(); ++at) {
      const QueryGroup& group = plan.groups[at];
      std::uint64_t own = 0;
      std::uint64_t scratch = 0;
      for (const std::uint64_t id : groups[at]) {
        const QueryDemand& member = by_id.at(id);
        ASSERT_EQ(std::tie(member.graph_key, member.traversal_key),
                  std::tie(group.graph_key, group.traversal_key));
        ASSERT_LE(groups[at].size(), member.launch_limit);
        own += member.frontier_bytes + member.output_bytes;
        scratch = std::max(scratch, member.scratch_bytes);
        order.push_back({group.graph_key, group.traversal_key, id});
      }
      ASSERT_EQ(group.bytes, 100 * group.graph_key + own + scratch);
      ASSERT_LE(group.bytes, plan.peak_bytes);
    }
    ASSERT_LE(plan.peak_bytes, budget);
    ASSERT_TRUE(std::ranges::is_sorted(order));
    ASSERT_EQ(order.size(), by_id.size());
    ASSERT_EQ(std::set(order.begin(), order.end()).size(), by_id.size());
  }
}

}  // namespace
}  // namespace kleene::test
