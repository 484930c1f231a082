#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "engine/collector.hpp"
#include "kleene/error.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Does something once, in the middle of an answer.
class Meddler : public Collector {
 public:
  explicit Meddler(std::function<void()> meddle) : meddle_(std::move(meddle)) {}

  void rows(const Rows& rows) override {
    if (meddle_) std::exchange(meddle_, nullptr)();
    Collector::rows(rows);
  }

 private:
  std::function<void()> meddle_;
};

Request hops_from(std::vector<NodeId> sources, Output output = Output::rows) {
  return {.analysis = Analysis::hops, .sources = std::move(sources), .output = output};
}

KLEENE_DEVICE_SUITE(Running);

TEST_P(Running, InterleavedTraversalsShareBatchesAndKeepTheirOrder) {
  const TestGraph graph = random_graph({.node_count = 60});
  Request request = hops_from({1, 2});
  for (NodeId node = 0; node < 40; ++node) {
    request.queries.push_back({.from = {node}});
    if (node % 2 == 0) request.queries.back().restrictions.to = {node, node + 1, 59};
  }
  check_outputs(graph, request, {{}});
  EXPECT_EQ(engine().run(graph.graph(), request).report.batches, 2);
}

TEST_P(Running, MeasuredMemoryStaysWithinThePlanAndThePlanWithinTheBudget) {
  const TestGraph graph =
      random_graph({.node_count = 400, .weighting = Weighting::small, .label_count = 3});
  Random random(3);
  for (const std::uint64_t budget : {200'000, 1'000'000}) {
    Engine small({.device = GetParam(), .memory_bytes = budget, .result_cache = false});
    for (const Output output : outputs) {
      Request request{.analysis = analyses[random.below(3)],
                      .sources = random.nodes(graph, 100),
                      .output = output};
      request.queries.push_back(
          {"", {0}, random_restrictions(graph, request.analysis, with_all, random)});
      SCOPED_TRACE(describe(request));
      const Answer answer = small.run(graph.graph(), request);
      EXPECT_TRUE(same_answer(answer, reference_answer(graph, request), output));
      EXPECT_LE(answer.report.telemetry.peak_bytes, answer.report.planned_bytes);
      EXPECT_LE(answer.report.planned_bytes, budget);
    }
  }
}

TEST_P(Running, ASinkMayCallTheEngineOrWaitForAThreadThatDoes) {
  // Enough rows to stream from the device.
  const TestGraph graph = random_graph({.family = Family::symmetric, .node_count = 400});
  const Request outer = hops_from(graph.all_nodes());
  const Request inner = hops_from({3}, Output::count);
  const Answer expected = engine().run(graph.graph(), outer);
  const std::uint64_t count = engine().run(graph.graph(), inner).count;
  Meddler sink([&] {
    const auto ask = [&] { return engine().run(graph.graph(), inner).count; };
    EXPECT_EQ(std::async(std::launch::async, ask).get(), count);
    EXPECT_EQ(ask(), count);
  });
  engine().run(graph.graph(), outer, sink);
  EXPECT_TRUE(same_answer(std::move(sink).finish(Output::rows, 400, {}), expected, Output::rows));

  Meddler thrower([] { throw MemoryError("the sink's own"); });
  EXPECT_THROW(engine().run(graph.graph(), outer, thrower), MemoryError);
  EXPECT_EQ(engine().run(graph.graph(), inner).count, count);
}

TEST_P(Running, ThreadsShareOneEngine) {
  Engine shared({.device = GetParam()});
  const TestGraph common = random_graph({.node_count = 50, .weighting = Weighting::small});
  common.graph();
  std::vector<std::jthread> threads;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed] {
      Random random(seed);
      for (int turn = 0; turn < 12; ++turn) {
        const TestGraph own = random_graph({.node_count = 30, .seed = random.below(100)});
        const TestGraph& graph = turn % 2 == 0 ? common : own;
        const Request request{.analysis = analyses[random.below(3)],
                              .sources = random.nodes(graph, 2),
                              .output = outputs[random.below(4)]};
        EXPECT_TRUE(same_answer(shared.run(graph.graph(), request),
                                reference_answer(graph, request), request.output));
      }
    });
  }
}

TEST_P(Running, OneCallMixesGraphsAndAnalyses) {
  const std::array graphs{random_graph({.node_count = 40, .seed = 1}),
                          random_graph({.node_count = 40, .weighting = Weighting::real})};
  Random random(4);
  std::vector<Task> tasks;
  for (std::size_t at = 0; at < 48; ++at) {
    const TestGraph& graph = graphs[at % 2];
    Request request{.analysis = analyses[1 + random.below(2)],
                    .sources = random.nodes(graph, random.below(3)),
                    .output = outputs[random.below(4)]};
    if (at % 5 == 0) request.queries.push_back({.from = random.nodes(graph, 2)});
    if (at % 7 == 0) request.restrictions.limit = std::int64_t{2};
    tasks.push_back({graph.graph(), request});
  }
  const std::vector<Answer> answers = engine().run(tasks);
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    const Request& request = tasks[at].request;
    EXPECT_TRUE(same_answer(answers[at], reference_answer(graphs[at % 2], request), request.output))
        << at;
  }
  const std::vector<Answer> alike =
      engine().run(std::vector(3, Task{tasks[0].graph, hops_from({0})}));
  EXPECT_EQ(alike[0].report.decisions, alike[2].report.decisions);
  EXPECT_EQ(alike[0].report.batches, 1);
}

TEST_P(Running, ARepeatedRequestComesFromTheCache) {
  Engine caching({.device = GetParam()});
  const TestGraph graph = random_graph({.node_count = 40, .weighting = Weighting::real});
  Request request{.analysis = Analysis::distances, .sources = {1, 2}};
  const auto hits = [&](const TestGraph& over) {
    const Answer answer = caching.run(over.graph(), request);
    EXPECT_TRUE(same_answer(answer, reference_answer(over, request), request.output));
    const Telemetry& telemetry = answer.report.telemetry;
    EXPECT_EQ(telemetry.result_cache_hits == 1, telemetry.launches + answer.report.batches == 0);
    return telemetry.result_cache_hits;
  };
  for (const Output output : outputs) {
    request.output = output;
    EXPECT_EQ(hits(graph), 0);
    EXPECT_EQ(hits(graph), 1);
  }
  EXPECT_EQ(hits(random_graph({.node_count = 40, .seed = 9})), 0);
  request.restrictions.to.emplace();
  EXPECT_EQ(hits(graph), 0);

  request = {.sources = {1}, .paths = true};
  const Answer first = caching.run(graph.graph(), request);
  EXPECT_EQ(caching.run(graph.graph(), request).paths.back().edges, first.paths.back().edges);
  request.params["unused"] = std::int64_t{1};
  EXPECT_THROW(caching.run(graph.graph(), request), InputError);
}

TEST_P(Running, ACancelledRunIsNotCached) {
  Engine small({.device = GetParam(), .memory_bytes = 200'000});
  const TestGraph graph = random_graph({.node_count = 300});
  const Request request = hops_from(graph.all_nodes());
  Control control;
  Meddler sink([&] { control.cancelled = true; });
  EXPECT_THROW(small.run(graph.graph(), request, sink, &control), Interrupted);
  Control fresh;
  EXPECT_TRUE(same_answer(small.run(graph.graph(), request, &fresh),
                          reference_answer(graph, request), Output::rows));
  EXPECT_EQ(fresh.queries_done, 300);
}

TEST_P(Running, AfterPrepareNothingIsLeftToPayFor) {
  Engine fresh({.device = GetParam()});
  const TestGraph graph = random_graph({.node_count = 3000});
  Request request = hops_from({0}, Output::summary);
  request.overrides = {.shape = Shape::grid, .passes = {{"graph.transpose", true}}};
  fresh.prepare(graph.graph(), request);
  const Report report = fresh.run(graph.graph(), request).report;
  EXPECT_EQ(report.prepare_ms + report.telemetry.compile_ms + report.telemetry.upload_ms, 0);
  EXPECT_THAT(report.explain(),
              AllOf(HasSubstr("as asked"), HasSubstr("1 query in 1 batch"), HasSubstr("grid"),
                    HasSubstr("taken   graph.transpose"), HasSubstr("first traversal ran")));
}

TEST(Options, AnUnknownDeviceIsNamed) {
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:0x"}) {
    EXPECT_THAT([&] { Engine({.device = name}); },
                testing::ThrowsMessage<InputError>(HasSubstr(name)));
  }
  EXPECT_EQ(devices().front().kind, DeviceKind::cpu);
}

}  // namespace
}  // namespace kleene::test
