#include "kleene/plan/passes.hpp"

#include <set>

#include "kleene/plan/names.hpp"
#include "refusal.hpp"
#include "support/random.hpp"

namespace kleene::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr PassCandidate fusion{"cuda.launch_fusion", 1, 1, 1, 20000, 4096, 15000};
constexpr PassCandidate replay{"cuda.graph_capture_replay", 4096, 8, 65536, 40000, 8192, 20000};
constexpr PassWorkload ample{1 << 20, 1 << 20, 1 << 20, 1 << 20, 1 << 20};

PassPlan planned(const std::vector<PassCandidate>& candidates, const PassWorkload& workload) {
  PassPlan plan;
  plan_passes(candidates, workload, plan);
  return plan;
}

TEST(Passes, TheGreaterSpeedupGoesFirst) {
  const PassPlan plan = planned({fusion, replay}, ample);
  EXPECT_THAT(plan.selected, ElementsAre(1, 0));
  EXPECT_EQ(plan.planning_ns, 60000);
  EXPECT_EQ(plan.scratch_bytes, 12288);
  EXPECT_EQ(plan.projected_speedup, 30000);
}

TEST(Passes, MandatoryOnesComeFirstAndIdsBreakTies) {
  const PassPlan plan = planned({{.id = "b", .speedup = 20000},
                                 {.id = "a", .speedup = 20000},
                                 {.id = "c", .speedup = 10001, .mandatory = true}},
                                ample);
  EXPECT_THAT(plan.selected, ElementsAre(2, 1, 0));
}

TEST(Passes, EachIsSkippedForItsOwnReason) {
  const PassPlan plan = planned({{.id = "a", .min_frontier_items = 4096, .speedup = 20000},
                                 {.id = "b", .min_reuse = 32, .speedup = 20000},
                                 {.id = "c", .min_readback_bytes = 4096, .speedup = 20000},
                                 {.id = "d", .planning_ns = 11, .speedup = 20000},
                                 {.id = "e", .scratch_bytes = 11, .speedup = 20000}},
                                {128, 2, 128, 10, 10});
  EXPECT_TRUE(plan.selected.empty());
  EXPECT_THAT(
      plan.skipped,
      ElementsAre(FieldsAre(0, SkipReason::frontier), FieldsAre(1, SkipReason::reuse),
                  FieldsAre(2, SkipReason::readback), FieldsAre(3, SkipReason::planning_budget),
                  FieldsAre(4, SkipReason::scratch_budget)));
  EXPECT_EQ(plan.projected_speedup, no_speedup);
}

TEST(Passes, AProfitableMandatoryPassMustFit) {
  PassCandidate reuse{.id = "reuse", .planning_ns = 10000, .speedup = 20000, .mandatory = true};
  const PassWorkload workload{.planning_budget_ns = 9999};
  const auto plan = [&] { return planned({reuse}, workload); };
  EXPECT_THAT(plan, is_refused(Refusal::mandatory_over_budget, "'reuse'"));
  EXPECT_THAT(plan, is_refused(Refusal::mandatory_over_budget, "planning budget of 9999"));
  reuse.min_reuse = 1;
  EXPECT_THAT(plan().skipped, ElementsAre(FieldsAre(0, SkipReason::reuse)));
}

TEST(Passes, RefusesBadCandidates) {
  EXPECT_THAT([] { planned({{.speedup = 20000}}, ample); }, is_refused(Refusal::empty_pass_id));
  EXPECT_THAT(
      [] {
        planned({fusion, replay, fusion}, ample);
      },
      is_refused(Refusal::duplicate_pass, "launch_fusion"));
  EXPECT_THAT([] { planned({{.id = "a", .speedup = no_speedup}}, ample); },
              is_refused(Refusal::no_evidence, "'a'"));
}

TEST(Passes, TotalsStayWithinBudgetsAndNoCandidateIsLost) {
  Random random(2);
  PassPlan plan;
  for (int trial = 0; trial < 500; ++trial) {
    SCOPED_TRACE(trial);
    const auto figure = [&] { return random.below(8) == 0 ? ~random.below(9) : random.below(100); };
    std::vector<PassCandidate> candidates;
    for (const std::string_view id : std::span(pass_names).first(random.below(8))) {
      candidates.push_back({id, random.below(20), random.below(20), random.below(20), figure(),
                            figure(), no_speedup + 1 + figure() / 2});
    }
    const PassWorkload workload{figure(), figure(), figure(), figure(), figure()};
    plan_passes(candidates, workload, plan);

    __uint128_t cost = 0;
    __uint128_t scratch = 0;
    std::set<std::size_t> seen(plan.selected.begin(), plan.selected.end());
    for (const std::size_t at : plan.selected) {
      cost += candidates[at].planning_ns;
      scratch += candidates[at].scratch_bytes;
    }
    for (const SkippedPass& skipped : plan.skipped) seen.insert(skipped.candidate);
    ASSERT_TRUE(cost == plan.planning_ns && cost <= workload.planning_budget_ns);
    ASSERT_TRUE(scratch == plan.scratch_bytes && scratch <= workload.scratch_budget_bytes);
    ASSERT_EQ(plan.selected.size() + plan.skipped.size(), candidates.size());
    ASSERT_EQ(seen.size(), candidates.size());
    ASSERT_EQ(plan.projected_speedup > no_speedup, !plan.selected.empty());
  }
}

}  // namespace
}  // namespace kleene::test
