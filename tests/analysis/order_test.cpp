#include <gmock/gmock.h>

#include "analysis/flow_order.hpp"
#include "analysis/rising_set.hpp"
#include "kleene/error.hpp"
#include "kleene/graph.hpp"

namespace kleene::test {
namespace {

TEST(RisingSet, GivesWhatIsInsertedMeanwhileOnEveryLevel) {
  RisingSet set(1 << 20);
  for (int turn = 0; turn < 2; ++turn) {
    std::vector<NodeId> drained;
    set.insert(1 << 20);
    set.insert(1);
    set.drain([&](NodeId number) {
      drained.push_back(number);
      if (number < 1 << 18) set.insert(number * 8);
    });
    EXPECT_THAT(drained, testing::ElementsAre(1, 8, 64, 512, 4096, 1 << 15, 1 << 18, 1 << 20));
  }
}

TEST(FlowOrder, ASearchThatStoppedEarlyServesOnlyWhatItShowed) {
  const std::vector<NodeId> sources{0, 1, 1, 2};
  const std::vector<NodeId> targets{1, 0, 2, 2};
  const Graph graph = Graph::from_edges({.node_count = 3, .sources = sources, .targets = targets});
  Control cancelled;
  cancelled.cancelled = true;
  EXPECT_EQ(FlowOrder::of(*graph.data(), 0, nullptr), nullptr);
  EXPECT_EQ(FlowOrder::of(*graph.data(), 0, &cancelled), nullptr);
  EXPECT_THROW(FlowOrder::of(*graph.data(), 1, &cancelled), Interrupted);

  const FlowOrder* order = FlowOrder::of(*graph.data(), 2, nullptr);
  ASSERT_NE(order, nullptr);
  EXPECT_EQ(order->depth(), 2);
  EXPECT_EQ(FlowOrder::of(*graph.data(), 2, &cancelled), order);
  EXPECT_EQ(FlowOrder::of(*graph.data(), 1, nullptr), nullptr);
}

}  // namespace
}  // namespace kleene::test
