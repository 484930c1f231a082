#include "kleene/plan/convergence.hpp"

#include "refusal.hpp"

namespace kleene::test {
namespace {

TEST(Convergence, EveryBudgetPlansOneWaitOneFlagAndNoPolls) {
  for (std::uint64_t budget = 1; budget <= 1024; ++budget) {
    const ConvergencePlan plan = plan_convergence({budget, 4, 0});
    ASSERT_EQ(plan.round_budget, budget);
    ASSERT_EQ(plan.host_waits, 1);
    ASSERT_EQ(plan.flag_bytes, 4);
    ASSERT_EQ(plan.host_polls, 0);
  }
}

TEST(Convergence, EachFaultHasItsOwnRefusal) {
  EXPECT_THAT([] { plan_convergence({0, 4, 0}); }, is_refused(Refusal::no_rounds));
  EXPECT_THAT([] { plan_convergence({8, 1, 0}); }, is_refused(Refusal::flag_width, "1 bytes"));
  EXPECT_THAT([] { plan_convergence({8, 4, 8}); }, is_refused(Refusal::polling, "8 host polls"));
}

TEST(Convergence, TheDefaultBudgetOutlastsTheLongestChain) {
  for (const std::uint64_t values : {0ULL, 1ULL, 1ULL << 37}) {
    EXPECT_GE(default_round_budget(values, false), 4 * values + 64);
    EXPECT_GE(default_round_budget(values, true), default_round_budget(values, false));
  }
}

}  // namespace
}  // namespace kleene::test
