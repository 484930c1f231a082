// Under a display watchdog kernels pause and resume. Here they pause after every round.
#include <cstdlib>

#include "support/fixture.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

class Sliced : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    setenv("KLEENE_SLICE_MS", "1e-9", 1);
    sliced.emplace(EngineOptions{.device = "cuda", .result_cache = false});
    unsetenv("KLEENE_SLICE_MS");
  }

  std::optional<Engine> sliced;
};
INSTANTIATE_TEST_SUITE_P(, Sliced, testing::Values<std::string>("cuda"),
                         [](const auto& device) { return device.param; });

TEST_P(Sliced, EveryShapeResumesWhereItPaused) {
  for (const Family family : {Family::skewed, Family::deep}) {
    const TestGraph graph = random_graph({family, 120, Weighting::small, 4, 1});
    Random random(1);
    for (const Analysis analysis : analyses) {
      for (const Shape shape : shapes) {
        // More queries than one traversal takes.
        const std::size_t count = shape == Shape::grid ? 3 : 1100;
        for (const unsigned kinds : {0U, unsigned{with_all}}) {
          const Request request{.analysis = analysis,
                                .sources = random.nodes(graph, count),
                                .restrictions = random_restrictions(graph, analysis, kinds, random),
                                .output = outputs[random.below(outputs.size())],
                                .overrides = {.shape = shape}};
          EXPECT_TRUE(same_answer(sliced->run(graph.graph(), request),
                                  reference_answer(graph, request), request.output))
              << graph.name << ", " << describe(request);
        }
      }
    }
  }
}

TEST_P(Sliced, EachSliceIsALaunch) {
  const TestGraph chain = parse_graph("0>1 1>2 2>3 3>4 4>5 5>6 6>7");
  const Answer answer = sliced->run(chain.graph(), Request{.analysis = Analysis::hops,
                                                           .sources = {0},
                                                           .output = Output::count,
                                                           .overrides = {.shape = Shape::lanes}});
  EXPECT_EQ(answer.count, 8);
  EXPECT_GE(answer.report.telemetry.launches, 8);
}

}  // namespace
}  // namespace kleene::test
