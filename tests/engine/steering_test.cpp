// What the planners decide reaches the back end, and failures there lead to a new plan.
#include <gmock/gmock.h>

#include <numeric>

#include "graph/graph_data.hpp"
#include "own_cache.hpp"
#include "stand_in.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

using testing::HasSubstr;

Request hops_from(std::vector<NodeId> sources) {
  return {.analysis = Analysis::hops, .sources = std::move(sources), .output = Output::summary};
}

TestGraph shallow(NodeId nodes, std::uint64_t seed = 0) {
  return random_graph({.node_count = nodes, .seed = seed});
}

TEST(Preparation, OneQueryDoesNotPayForATransposeAndALongRunDoes) {
  Script script;
  auto engine = engine_on(script);
  TestGraph graph = shallow(20000);
  // With fewer edges for each node, a pull would gain nothing.
  for (const std::uint64_t seed : {1, 2})
    std::ranges::copy(shallow(20000, seed).edges, std::back_inserter(graph.edges));
  const std::string first = searched(engine, graph.graph(), hops_from({0})).report.explain();
  EXPECT_THAT(first, HasSubstr("skipped graph.transpose: too few queries"));
  EXPECT_FALSE(script.layouts.back().pull);
  EXPECT_EQ(script.plans.back().rule.allowed & pull_topologies, 0);
  for (int run = 0; run < 100 && !script.layouts.back().pull; ++run) {
    searched(engine, graph.graph(), hops_from({0}));
  }
  EXPECT_TRUE(script.layouts.back().pull);
  EXPECT_TRUE(script.plans.back().rule.allows(Topology::dense));
}

TEST(Preparation, ShortSearchesDoNotAddUpToARenumbering) {
  const TestGraph graph = random_graph({.family = Family::deep, .node_count = 100'000});
  Script script;
  auto engine = engine_on(script);
  Request request = hops_from({0});
  request.restrictions.limit = std::int64_t{1};
  for (int run = 0; run < 5000; ++run) searched(engine, graph.graph(), request);
  EXPECT_EQ(script.layouts.back().order, NodeOrder::user);
}

TEST(Preparation, ALongRunThatProvesShortIsNotRenumbered) {
  const TestGraph graph = random_graph({.family = Family::deep, .node_count = 100'000});
  Script script;
  auto engine = engine_on(script);
  Request request = hops_from(graph.all_nodes());
  request.sources.resize(30'000);
  request.restrictions.pattern = ".";
  searched(engine, graph.graph(), request);
  EXPECT_EQ(script.uploads, 1);
  EXPECT_EQ(script.layouts.back().order, NodeOrder::user);
}

TEST(Shapes, QueriesThatALimitKeepsApartTakeNoLanes) {
  Script script;
  auto engine = engine_on(script);
  const TestGraph graph = shallow(20000);
  Request request = hops_from(Random(1).nodes(graph, 500));
  searched(engine, graph.graph(), request);
  EXPECT_EQ(script.plans.back().shape, Shape::lanes);
  request.restrictions.limit = std::int64_t{2};
  searched(engine, graph.graph(), request);
  EXPECT_EQ(script.plans.back().shape, Shape::block);
}

TEST(Findings, OneHubAmongTheFirstSourcesBuysNeitherLanesNorALayout) {
  constexpr NodeId leaves = 3'000'000;
  std::vector<NodeId> heads(leaves);
  std::iota(heads.begin(), heads.end(), 1);
  const Graph star = Graph::from_edges({leaves + 1, std::vector<NodeId>(leaves), heads});
  Script script;
  auto engine = engine_on(script);
  Request request = hops_from({heads.begin(), heads.begin() + 200'000});
  request.sources[0] = 0;
  request.output = Output::count;
  EXPECT_EQ(searched(engine, star, request).count, leaves + 200'000);
  EXPECT_EQ(script.uploads, 1);
  EXPECT_EQ(script.layouts.back().order, NodeOrder::user);
  for (const LaunchPlan& plan : script.plans) EXPECT_EQ(plan.shape, Shape::block);
}

TEST(Findings, AFewShortSearchesDoNotVouchForAllTheRest) {
  TestGraph graph = shallow(20000);
  const NodeId lonely = graph.node_count++;
  Request request = hops_from(std::vector(1200, lonely));
  append<NodeId>(request.sources, Random(1).nodes(graph, 60000));
  request.output = Output::rows;
  Script script;
  script.before_solve = [&](const Job& job) {
    if (script.plans.empty()) return;
    EXPECT_NE(job.plan.rows_per_query, 0);
    EXPECT_LT(job.query_count, 30000);
    throw Interrupted("seen enough");
  };
  auto engine = engine_on(script);
  EXPECT_THROW(searched(engine, graph.graph(), request), Interrupted);
}

TEST(Findings, TraversalsThatArePlannedAgainKeepEveryRowInOrder) {
  const TestGraph graph = random_graph({.node_count = 300, .label_count = 3});
  Request request{.analysis = Analysis::hops};
  for (NodeId query = 0; query < 3000; ++query) {
    Query& own = request.queries.emplace_back(Query{.from = {query % graph.node_count}});
    // The reference knows no patterns, and this one says what the limit does.
    if (query % 3 == 1) own.restrictions = {.limit = std::int64_t{2}, .pattern = ".{0,2}"};
    if (query % 3 == 2) own.restrictions.to = {{query % 7, query % 11}};
  }
  Script script;
  auto engine = engine_on(script, 200'000);
  const Answer answer = searched(engine, graph.graph(), request);
  EXPECT_GT(answer.report.batches, 20);
  EXPECT_TRUE(same_answer(answer, reference_answer(graph, request), Output::rows));
}

/// A path, and a last node with an edge to each other.
Graph path_with_hub(NodeId nodes) {
  const NodeId hub = nodes - 1;
  std::vector<NodeId> tails(hub, hub);
  std::vector<NodeId> heads(hub);
  std::iota(heads.begin(), heads.end(), 0);
  for (NodeId node = 1; node < hub; ++node) {
    tails.push_back(node - 1);
    heads.push_back(node);
  }
  return Graph::from_edges({nodes, tails, heads});
}

TEST(Windows, GrowWhileRowsAreFewAndAreSolvedAgainWhenTheyAreNot) {
  constexpr NodeId nodes = 200'000;
  constexpr std::size_t short_queries = 3000;
  Request request{.restrictions = {.limit = std::int64_t{1}}};
  for (NodeId query = 0; query < short_queries + 30; ++query) {
    request.queries.push_back({.from = {query < short_queries ? query : nodes - 1}});
    if (query % 2 == 1) request.queries.back().restrictions.pattern = ".+";
  }
  Script script;
  auto engine = engine_on(script);
  const Answer answer = searched(engine, path_with_hub(nodes), request);
  for (NodeId query = 0; query < request.queries.size(); ++query) {
    const bool is_short = query < short_queries;
    ASSERT_EQ(answer.offsets[query + 1] - answer.offsets[query],
              (is_short ? 2 : nodes) - query % 2);
    ASSERT_EQ(answer.nodes[answer.offsets[query]], is_short ? query + query % 2 : 0);
  }
  // Windows that were sure to fit would take twenty queries each.
  EXPECT_LT(answer.report.batches, 100);
  EXPECT_GT(script.plans.size(), answer.report.batches);
}

TEST(Findings, ShortSearchesAreCountedForEachNodeFromTheirRows) {
  constexpr NodeId nodes = 200'000;
  Request request{.restrictions = {.limit = std::int64_t{2}}, .output = Output::per_node};
  std::vector<std::uint64_t> expected(nodes);
  for (NodeId query = 0; query < 6000; ++query) {
    const NodeId avoided = query + 1 + query % 3;
    request.queries.push_back({.from = {query}, .restrictions = {.avoid = {{avoided}}}});
    for (NodeId node = query; node < avoided; ++node) ++expected[node];
  }
  int by_rows = 0;
  Script script{.before_solve = [&](const Job& job) { by_rows += job.harvest == Harvest::rows; }};
  auto engine = engine_on(script);
  EXPECT_TRUE(searched(engine, path_with_hub(nodes), request).per_node == expected);
  EXPECT_GT(by_rows, 0);
}

TEST(Preparation, APassWithoutEvidenceIsNotTaken) {
  Script script;
  auto engine = engine_on(script);
  engine.devices.asked()->evidence().set(Pass::transpose, 9000);
  const TestGraph graph = shallow(2000);
  const Answer answer = searched(engine, graph.graph(), hops_from(graph.all_nodes()));
  EXPECT_FALSE(script.layouts.back().pull);
  EXPECT_THAT(answer.report.explain(), HasSubstr("no speedup measured"));
}

TEST(Preparation, ATightBudgetFallsBackToSparse) {
  const TestGraph graph = shallow(20000);
  Request request = hops_from({0});
  request.overrides.topology = Topology::dense;
  Script script;
  auto roomy = engine_on(script);
  const Answer expected = searched(roomy, graph.graph(), request);
  auto tight = engine_on(script, expected.report.planned_bytes * 3 / 4);
  const Answer answer = searched(tight, graph.graph(), request);
  EXPECT_EQ(answer.summaries, expected.summaries);
  EXPECT_FALSE(script.layouts.back().pull);
  EXPECT_EQ(script.plans.back().rule.allowed, topology_bit(Topology::sparse));
  EXPECT_THAT(answer.report.explain(), HasSubstr("fell back to sparse"));
}

TEST(Fusion, EarlierBatchesSetTheFusedRoundsAndStages) {
  const TestGraph graph = random_graph({.family = Family::deep, .node_count = 40000});
  const auto plan_after = [&](double launch_ns, double round_ns) {
    Script script{.kind = DeviceKind::cuda};
    auto engine = engine_on(script);
    Request request = hops_from({0});
    request.overrides.shape = Shape::grid;
    for (std::size_t batch = 0; batch < RecentBatches::capacity; ++batch) {
      graph.graph().data()->derived.get<GraphHistory>().note_batch(
          script.kind, {.values = ValueKind::narrow32}, Topology::sparse, 0, {launch_ns, 0, 64},
          {round_ns});
    }
    searched(engine, graph.graph(), request);
    return script.plans.back();
  };
  const LaunchPlan pressed = plan_after(20e3, 1500);
  EXPECT_TRUE(pressed.fuse_stages);
  EXPECT_TRUE(pressed.rule.allows(Topology::fused_wave));
  const LaunchPlan relaxed = plan_after(1e9, 1e6);
  EXPECT_FALSE(relaxed.fuse_stages);
  EXPECT_FALSE(relaxed.rule.allows(Topology::fused_wave));
  EXPECT_LT(relaxed.fused_rounds, pressed.fused_rounds);
}

TEST(Values, AnOverflowIsSolvedAgainWiderAndRemembered) {
  // The profile's probes land among the many edges of the star, and miss the chain.
  TestGraph graph{.node_count = 5000, .weights = WeightKind::integer};
  for (NodeId node = 0; node < 100; ++node) graph.edges.push_back({node, node + 1, 1000});
  for (NodeId node = 200; node < 5000; ++node) graph.edges.push_back({199, node});
  const Request request{
      .analysis = Analysis::distances, .sources = {0}, .overrides = {.shape = Shape::lanes}};
  Script script;
  auto engine = engine_on(script);
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(searched(engine, graph.graph(), request).integers.back(), 100000);
  }
  ASSERT_EQ(script.plans.size(), 3);
  EXPECT_EQ(script.plans[0].values, ValueKind::narrow16);
  EXPECT_EQ(script.plans[2].values, ValueKind::narrow32);
}

TEST(Residency, GraphsStayUntilTheirRoomIsNeededOrTheyDie) {
  Script script;
  Request request = hops_from({0});
  request.overrides.passes["graph.transpose"] = false;
  std::vector graphs{shallow(5000, 1), shallow(5000, 2), shallow(5000, 3)};
  const auto visit = [&](Engine::State& engine, std::initializer_list<int> order) {
    script.uploads = 0;
    u64 planned = 0;
    for (const int at : order)
      planned = searched(engine, graphs[at].graph(), request).report.planned_bytes;
    return planned;
  };
  auto roomy = engine_on(script);
  const u64 room_for_two = visit(roomy, {0, 1, 0, 1});
  EXPECT_EQ(script.uploads, 2);

  auto tight = engine_on(script, room_for_two + 1000);
  visit(tight, {0, 1, 0, 2, 0, 1});
  EXPECT_EQ(script.uploads, 4);
  EXPECT_EQ(script.residents, 4);
  graphs.clear();
  EXPECT_EQ(script.residents, 0);
}

TEST(Residency, WithoutTheReusePassEachBatchUploads) {
  Script script{.kind = DeviceKind::cuda};
  auto engine = engine_on(script);
  const TestGraph graph = shallow(100);
  Request request = hops_from({0});
  for (const bool reuse : {true, true, false}) {
    request.overrides.passes["cuda.resident_graph_reuse"] = reuse;
    searched(engine, graph.graph(), request);
  }
  EXPECT_EQ(script.uploads, 2);
}

TEST(Failure, AFailedAllocationSplitsTheBatch) {
  Script script{.before_solve = [](const Job& job) {
    if (job.query_count > 100) throw MemoryError("taken by another process");
  }};
  auto engine = engine_on(script);
  const TestGraph graph = shallow(300);
  const Request request{.analysis = Analysis::hops, .sources = graph.all_nodes()};
  EXPECT_TRUE(same_answer(searched(engine, graph.graph(), request),
                          reference_answer(graph, request), Output::rows));

  script.before_solve = [](const Job&) { throw MemoryError("all gone"); };
  EXPECT_THAT([&] { searched(engine, graph.graph(), request); },
              testing::ThrowsMessage<MemoryError>(HasSubstr("all gone")));
}

TEST(Failure, AGpuThatWasAskedForNeverFallsBack) {
  Script script{.kind = DeviceKind::cuda,
                .before_solve = [](const Job&) { throw DeviceError("lost"); }};
  auto engine = engine_on(script);
  EXPECT_THROW(searched(engine, shallow(100).graph(), hops_from({0})), DeviceError);
}

TEST(Shapes, ADeviceWithoutAGridBarrierGetsBlocks) {
  Script script{.kind = DeviceKind::cuda, .grid_barrier = false};
  auto engine = engine_on(script);
  searched(engine, shallow(20000).graph(), hops_from(std::vector<NodeId>(512)));
  EXPECT_EQ(script.plans.at(0).shape, Shape::block);
}

TEST(Sharing, ALongRunLetsAnotherThreadInBetweenItsBatches) {
  const TestGraph graph = shallow(300);
  std::vector<u32> batches;
  std::jthread other;
  Script script;
  auto engine = engine_on(script, 200'000);
  script.before_solve = [&](const Job& job) {
    batches.push_back(job.query_count);
    if (batches.size() == 1)
      other = std::jthread([&] { searched(engine, graph.graph(), hops_from({0})); });
    // Until it has been served, each batch gives it time to join the line.
    if (std::ranges::count(batches, 1U) == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
  };
  searched(engine, graph.graph(), {.sources = std::vector<NodeId>(3000)});
  other.join();
  EXPECT_LT(std::ranges::find(batches, 1U) - batches.begin(), std::ssize(batches) - 1);
}

class Auto : public OwnCache {
 protected:
  /// As if the CPU had already lost a minute on this graph.
  void regret() { graph.graph().data()->derived.get<GraphHistory>().note_regret(60e9); }
  Report run() {
    return searched(engine, graph.graph(), hops_from(std::vector<NodeId>(512))).report;
  }

  Script script{.kind = DeviceKind::cuda};
  Engine::State engine{{}, DeviceSet({.threads = 1}, opener(script))};
  TestGraph graph = shallow(20000);
};

TEST_F(Auto, StartsTheGpuOnlyOnceItIsRepaid) {
  EXPECT_EQ(run().device, "cpu");
  regret();
  EXPECT_EQ(run().device, "cuda:0");
  EXPECT_EQ(searched(engine, shallow(10).graph(), hops_from({0})).report.device, "cpu");
}

TEST_F(Auto, KeepsSearchesOfTinyComponentsOnTheCpu) {
  graph = {.node_count = 300'000};
  for (NodeId node = 0; node < graph.node_count; node += 2) graph.edges.push_back({node, node + 1});
  EXPECT_EQ(searched(engine, graph.graph(), hops_from(graph.all_nodes())).report.device, "cpu");
}

TEST_F(Auto, PricesCompilingRulesUntilTheyHaveRunOnAGpu) {
  Report report;
  const auto takes_gpu = [&](DeviceSet& devices, double cpu_ns, std::string_view rules) {
    return devices.choose({.cpu_ns = cpu_ns, .generated = rules}, report).device != devices.cpu();
  };
  EXPECT_FALSE(takes_gpu(engine.devices, 1e9, "first"));
  EXPECT_TRUE(takes_gpu(engine.devices, 60e9, "first"));
  EXPECT_TRUE(takes_gpu(engine.devices, 1e9, "first"));
  EXPECT_FALSE(takes_gpu(engine.devices, 1e9, "second"));

  DeviceSet later({.threads = 1}, opener(script));
  EXPECT_FALSE(takes_gpu(later, 1e9, "second"));
  EXPECT_TRUE(takes_gpu(later, 1e9, "first"));
}

TEST_F(Auto, LeavesAGpuThatFails) {
  regret();
  script.before_solve = [](const Job&) { throw MemoryError("full"); };
  EXPECT_THAT(run().explain(), HasSubstr("the GPU has too little memory"));
  script.before_solve = [](const Job&) { throw DeviceError("lost"); };
  EXPECT_THAT(run().explain(), HasSubstr("no GPU works"));
}

}  // namespace
}  // namespace kleene::test
