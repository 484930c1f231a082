// Bad requests get a typed error that names the cause, and leave the engine usable.
#include <gmock/gmock.h>

#include "kleene/error.hpp"
#include "support/fixture.hpp"

namespace kleene::test {
namespace {

class Refusals : public DeviceTest {
 protected:
  template <class Refusal>
  static void expect(const TestGraph& graph, Request request, const std::string& cause,
                     Control* control = nullptr) {
    for (const Overrides& choice : each_shape()) {
      request.overrides = choice;
      EXPECT_THAT([&] { engine().run(graph.graph(), request, control); },
                  testing::ThrowsMessage<Refusal>(testing::HasSubstr(cause)))
          << describe(request) << " on " << graph.name;
      check(graph, {.analysis = Analysis::hops, .sources = {0, 1}, .overrides = choice});
    }
  }
};
KLEENE_ON_EACH_DEVICE(Refusals);

TEST_P(Refusals, UnknownNodesAndLabels) {
  const TestGraph graph = parse_graph("0-a>1", 4);
  expect<InputError>(graph, {.sources = {4}}, "4");
  expect<InputError>(graph, {.queries = {{.from = {0, 5}}}}, "5");
  expect<InputError>(graph, {.sources = {0}, .restrictions = {.to = {{6}}}}, "6");
  expect<InputError>(graph, {.sources = {0}, .restrictions = {.avoid = {{7}}}}, "7");
  expect<InputError>(graph, {.sources = {0}, .restrictions = {.labels = {{8}}}}, "8");
  expect<InputError>(graph, {.sources = {0}, .restrictions = {.cut = std::vector{Cut{0, 9}}}}, "9");
}

TEST_P(Refusals, ANegativeCycleNamesTheFirstQueryThatReachesIt) {
  for (const char* edges : {"0>1:1 1>2:-3 2>1:2 2>3:1", "0>1:1 1>2:-0.5 2>1:0.25 2>3:1"}) {
    const TestGraph graph = parse_graph(edges);
    for (const Output output : outputs) {
      expect<ConvergenceError>(graph,
                               {.analysis = Analysis::distances,
                                .queries = {{"safe", {3}}, {"first", {0}}, {"second", {2}}},
                                .output = output},
                               "first");
    }
    check(graph, {.analysis = Analysis::distances, .sources = {3}}, each_shape());
    check(graph,
          {.analysis = Analysis::distances, .sources = {0}, .restrictions = {.avoid = {{2}}}},
          each_shape());
  }
}

TEST_P(Refusals, ANegativeEdgeFollowedBothWaysIsANegativeCycle) {
  expect<ConvergenceError>(
      parse_graph("0>1:-1"),
      {.analysis = Analysis::distances, .sources = {0}, .direction = Direction::undirected},
      "negative cycle");
}

TEST_P(Refusals, WeightsThatAreNoNumberMatterOnlyWhereUsed) {
  expect<InputError>(parse_graph("0>1:nan"), {.analysis = Analysis::distances, .sources = {0}}, "");
}

TEST_P(Refusals, DistancesNeverWrapRound) {
  const TestGraph graph =
      parse_graph("0>1:4000000000000000000 1>2:4000000000000000000 2>3:4000000000000000000");
  expect<Error>(graph, {.analysis = Analysis::distances, .sources = {0}}, "");
  check(graph, {.analysis = Analysis::distances, .sources = {2}}, each_shape());
}

TEST_P(Refusals, ACancelledRunThrows) {
  Control control;
  control.cancelled = true;
  expect<Interrupted>(parse_graph("0>1"), {.sources = {0}}, "", &control);
}

TEST_P(Refusals, AnUnknownPass) {
  const Request request{.sources = {0}, .overrides = {.passes = {{"warp.drive", true}}}};
  EXPECT_THAT([&] { engine().run(parse_graph("0>1").graph(), request); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("warp.drive")));
}

}  // namespace
}  // namespace kleene::test
