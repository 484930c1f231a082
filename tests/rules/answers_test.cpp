// Rules on graphs large enough for every path of the back ends, and the errors that a run can end
// in.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "engine/rules/run.hpp"
#include "kleene/dense.hpp"
#include "kleene/error.hpp"
#include "runtime/gpu.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr auto no_more = "4000000000000000000";

/// Distances in disguise: as a key in priority order, as one in no order, and in a cell.
std::vector<Rules> disguises() {
  const std::string start = "state d: i64 = min seed d = 0 ";
  return {Rules(start + "rule dst.d <- max(src.d, src.d + edge.weight)"),
          Rules(start + fmt::format("rule dst.d <- min(src.d + edge.weight, {})", no_more)),
          Rules(start + "state seen: bits = or seed seen = 1 rule dst.seen <- src.seen rule dst.d "
                        "<- src.d + edge.weight")};
}

Request with_rules(const std::string& text, std::vector<NodeId> sources = {0}) {
  return {.sources = std::move(sources), .rules = Rules(text, "t.kl")};
}

class RuleAnswers : public DeviceTest {
 protected:
  static void expect_distances(const TestGraph& graph, Request request, const Rules& rules,
                               const std::vector<Overrides>& choices) {
    request.analysis = Analysis::distances;
    Answer expected = reference_answer(graph, request);
    for (Summary& summary : expected.summaries) {
      if (!rules.is_scalar()) summary = {summary.reached};
    }
    request.analysis = Request().analysis;
    request.rules = rules;
    for (const Overrides& choice : choices) {
      request.overrides = choice;
      Answer answer = engine().run(graph.graph(), request);
      if (request.output == Output::rows) answer.integers = answer.states[0].integers;
      ASSERT_TRUE(same_answer(answer, expected, request.output))
          << graph.name << describe(request) << answer.report.explain();
    }
  }

  static void expect_restricted_distances(const Rules& rules) {
    const TestGraph graph = random_graph({Family::uniform, 200, Weighting::small, 3});
    Random random(2);
    Request request;
    for (unsigned kinds = 0; kinds <= (rules.is_scalar() ? with_all : with_limit - 1); ++kinds) {
      request.queries.push_back({{},
                                 random.nodes(graph, 2),
                                 random_restrictions(graph, Analysis::distances, kinds, random)});
    }
    expect_distances(graph, request, rules, each_shape());

    request.restrictions.pattern = "(a|^b)+/c?";
    request.analysis = Analysis::distances;
    const Answer expected = engine().run(graph.graph(), request);
    request.rules = rules;
    for (const Shape shape : shapes) {
      request.overrides.shape = shape;
      const Answer answer = engine().run(graph.graph(), request);
      EXPECT_EQ(answer.nodes, expected.nodes);
      EXPECT_EQ(answer.states[0].integers, expected.integers);
    }
  }
};
KLEENE_ON_EACH_DEVICE(RuleAnswers);

TEST_P(RuleAnswers, HoldUnderEveryShapeAndTopology) {
  for (const Family family : {Family::skewed, Family::deep, Family::hubs}) {
    const TestGraph graph = random_graph({family, 1500, Weighting::medium});
    for (const Rules& rules : disguises())
      expect_distances(graph, {.sources = {0, 700, 3}}, rules, each_shape_and_topology());
  }
}

TEST_P(RuleAnswers, HoldWhereStatesWantOppositeOrders) {
  const std::vector<std::string> states{
      "state a: i64 = min seed a = 0 rule dst.a <- src.a + edge.weight ",
      "state b: f64 = max seed b = 1 rule dst.b <- src.b * (edge.weight / (edge.weight + 1.0)) ",
      "state c: bits = or seed c = 0 rule dst.c <- src.c | 1 << edge.weight % 64 "};
  for (const Family family : {Family::skewed, Family::deep}) {
    const TestGraph graph = random_graph({family, 1500, Weighting::medium});
    Request request = with_rules(states[0] + states[1] + states[2], {0, 700});
    for (const Overrides& choice : each_shape_and_topology()) {
      request.overrides = choice;
      const Answer together = engine().run(graph.graph(), request);
      ASSERT_THAT(together.report.explain(), HasSubstr("ordered on a CPU by 2 of them"));
      for (std::size_t state = 0; state < states.size(); ++state) {
        const Answer alone = engine().run(graph.graph(), with_rules(states[state], {0, 700}));
        ASSERT_EQ(together.states[state].integers, alone.states[0].integers) << describe(request);
        ASSERT_EQ(together.states[state].reals, alone.states[0].reals) << describe(request);
      }
    }
  }
}

TEST_P(RuleAnswers, HoldForEveryOutputAndPass) {
  const TestGraph graph = random_graph({Family::skewed, 300, Weighting::medium});
  Request request{.sources = Random(1).nodes(graph, 37)};
  for (const Rules& rules : disguises()) {
    for (const Output output : outputs) {
      request.output = output;
      expect_distances(graph, request, rules, output == Output::rows ? each_pass() : each_shape());
    }
  }
}

TEST_P(RuleAnswers, FromAllSourcesAreNotTakenForPlainReach) {
  const TestGraph graph = random_graph({Family::uniform, 100, Weighting::small});
  for (const Rules& rules : disguises()) {
    for (const Output output : outputs)
      expect_distances(graph, {.sources = graph.all_nodes(), .output = output}, rules,
                       {Overrides()});
  }
}

TEST_P(RuleAnswers, ObeyRestrictionsAndPatternsInPriorityOrder) {
  expect_restricted_distances(disguises()[0]);
}
TEST_P(RuleAnswers, ObeyRestrictionsAndPatternsInNoOrder) {
  expect_restricted_distances(disguises()[1]);
}
TEST_P(RuleAnswers, ObeyRestrictionsAndPatternsInCells) {
  expect_restricted_distances(disguises()[2]);
}

TEST_P(RuleAnswers, GiveEachQueryItsOwnParams) {
  Request request = with_rules(
      "param start: i64 param toll = 0 state d: i64 = min seed d = start rule dst.d <- src.d + "
      "edge.weight + toll",
      {});
  request.params = {{"start", std::int64_t{-100}}};
  request.restrictions.to = {2};
  std::vector<std::int64_t> expected;
  for (std::int64_t toll = 0; toll < 70; ++toll) {
    request.queries.push_back({.from = {0}, .params = {{"toll", toll}}});
    expected.push_back(std::min(2 + 2 * toll, 30 + toll) - 100);
  }
  for (const Overrides& choice : each_shape()) {
    request.overrides = choice;
    EXPECT_EQ(engine().run(parse_graph("0>1:1 1>2:1 0>2:30").graph(), request).states[0].integers,
              expected);
  }
}

TEST_P(RuleAnswers, KeepTheirGraphWhenOnlyAParamOfTheSearchChanges) {
  const Graph graph = parse_graph("0>1:1 1>2:1 0>2:30 0>3:99").graph();
  Request request = with_rules(
      "param start = 0 param most = 50 state d: i64 = min seed d = start "
      "rule dst.d <- src.d + 2 * edge.weight if edge.weight <= most");
  const auto run = [&](std::int64_t start, std::int64_t most) {
    request.params = {{"start", start}, {"most", most}};
    return engine().run(graph, request);
  };
  const auto walked = [&] { return RuleRun(graph, request, 1).queries().graph().data(); };
  EXPECT_THAT(run(5, 50).states[0].integers, ElementsAre(5, 7, 9));
  const auto first = walked();
  EXPECT_THAT(run(-7, 50).states[0].integers, ElementsAre(-7, -5, -3));
  EXPECT_EQ(walked(), first);
  EXPECT_THAT(run(-7, 99).states[0].integers, ElementsAre(-7, -5, -3, 191));
  EXPECT_NE(walked(), first);
}

TEST_P(RuleAnswers, ShareTheirGraphWithEqualRulesOnly) {
  const Graph graph = parse_graph("0>1:1 1>2:1").graph();
  const auto with_toll = [](double toll) {
    Request request = with_rules("state d: f64 = min seed d = 0 rule dst.d <- src.d + dst.toll");
    request.rules = request.rules->with_nodes({{"toll", std::vector<double>{NAN, toll, 1}}});
    return request;
  };
  const auto walked = [&](double toll) {
    return RuleRun(graph, with_toll(toll), 1).queries().graph().data();
  };
  const auto first = walked(2);
  EXPECT_EQ(walked(2), first);
  EXPECT_THAT(engine().run(graph, with_toll(2)).states[0].reals, ElementsAre(0, 2, 3));
  EXPECT_THAT(engine().run(graph, with_toll(4)).states[0].reals, ElementsAre(0, 4, 5));
}

TEST_P(RuleAnswers, FillAMatrixWithTheIdentityWhereNothingIsReached) {
  const Graph graph = parse_graph("0>1:6 1>2:3 3>0:1").graph();
  const auto cells = [&]<class Cell>(const std::string& text, Cell) {
    const Request request = with_rules(text, {0, 2});
    const std::optional gpu = GetParam() == "cuda" ? std::optional(0) : std::nullopt;
    const auto sink = make_dense_sink(graph, request, {.gpu = gpu});
    engine().run(graph, request, *sink);
    const DenseMatrix matrix = sink->finish();
    std::array<Cell, 8> all{};
    if (Telemetry telemetry; gpu) {
      runtime::Gpu(0).download(std::as_writable_bytes(std::span(all)), matrix.cells.get(),
                               telemetry);
    } else {
      std::copy_n(static_cast<const Cell*>(matrix.cells.get()), all.size(), all.data());
    }
    return all;
  };
  const std::string widest = "= max seed w = 9 rule dst.w <- min(src.w, edge.weight)";
  constexpr std::int64_t none = std::numeric_limits<std::int64_t>::min();
  constexpr double low = -HUGE_VAL;
  EXPECT_THAT(cells("state w: i64 " + widest, none),
              ElementsAre(9, 6, 3, none, none, none, 9, none));
  EXPECT_THAT(cells("state w: f64 " + widest, low), ElementsAre(9, 6, 3, low, low, low, 9, low));
  EXPECT_THAT(cells("state m: bits = or seed m = 7 rule dst.m <- src.m & edge.weight", none),
              ElementsAre(7, 6, 2, 0, 0, 0, 7, 0));
  EXPECT_THAT(cells("state b: bool = or seed b = true rule dst.b <- edge.weight > 4", false),
              ElementsAre(true, true, false, false, false, false, true, false));
  EXPECT_THROW(cells("state c: i64 = flat seed c = 1", none), InputError);
}

TEST_P(RuleAnswers, CarryTheColumnWhereItsTermsWouldBeLarger) {
  std::string text = "state d: f64 = min seed d = 0 ";
  for (int part = 1; part <= 8; ++part) {
    text += fmt::format(
        "rule dst.d <- src.d + edge.weight / {0}.0 if src.d <= {1} - edge.weight * {0} ", part, 64);
  }
  const Answer answer =
      engine().run(parse_graph("0>1:8 1>2:30 2>3:50 1>4:64").graph(), with_rules(text));
  EXPECT_THAT(answer.states[0].reals, ElementsAre(0, 1, 16));
  EXPECT_THAT(answer.report.explain(), HasSubstr("words: 1 of an edge"));
}

TEST_P(RuleAnswers, MayHaveAsManyStatesAsTheLimit) {
  // Each edge hands every value on to the next state.
  std::string text;
  for (int state = 0; state < 64; ++state)
    text += fmt::format("state s{0}: i64 = min seed s{0} = {0}000 ", state);
  for (int state = 0; state < 64; ++state)
    text += fmt::format("rule dst.s{} <- src.s{} + edge.weight ", (state + 1) % 64, state);
  const Answer answer = engine().run(parse_graph("0>1:5 1>2:7").graph(), with_rules(text));
  for (int state = 0; state < 64; ++state) {
    EXPECT_THAT(
        answer.states[state].integers,
        ElementsAre(state * 1000, (state + 63) % 64 * 1000 + 5, (state + 62) % 64 * 1000 + 12));
  }
}

TEST_P(RuleAnswers, SumAndLimitAMaxState) {
  const TestGraph graph = parse_graph("0>1:8 1>2:3 0>2:2 2>3:9");
  Request request =
      with_rules("state w: f64 = max seed w = inf rule dst.w <- min(src.w, edge.weight)");
  request.output = Output::summary;
  EXPECT_THAT(engine().run(graph.graph(), request).summaries,
              ElementsAre(Summary{4, HUGE_VAL, HUGE_VAL}));
  request.restrictions.to = {1, 2, 3};
  EXPECT_THAT(engine().run(graph.graph(), request).summaries, ElementsAre(Summary{3, 14.0, 8.0}));
  request.restrictions.limit = 3.5;
  EXPECT_THAT(engine().run(graph.graph(), request).summaries, ElementsAre(Summary{1, 8.0, 8.0}));
}

TEST_P(RuleAnswers, RefuseAFaultAtTheFixedPoint) {
  const auto fails = [](const char* edges, const std::string& rest, const char* message) {
    const Request request = with_rules("state x: i64 = min seed x = 1\nrule dst.x <- " + rest);
    EXPECT_THAT([&] { engine().run(parse_graph(edges).graph(), request); },
                ThrowsMessage<InputError>(HasSubstr(message)));
  };
  fails("0>1:4000000000 1>2:4000000000", "src.x * edge.weight",
        "t.kl:2:21: overflow from node \"1\" to \"2\" in query \"0\"");
  fails("0>1:1 1>2:0", "src.x + 6 / edge.weight",
        "t.kl:2:25: division by zero from node \"1\" to \"2\"");
}

TEST_P(RuleAnswers, BlameTheFirstQueryWithAFaultInAnyShape) {
  // Only from node 3 does the product overflow.
  const Graph graph = parse_graph("0>1:2 1>2:4000000000 3>1:4000000000").graph();
  Request request = with_rules("state x: i64 = min seed x = 1 rule dst.x <- src.x * edge.weight",
                               std::vector<NodeId>(100, 0));
  request.sources[83] = 3;
  for (const Overrides& choice : each_shape_and_topology()) {
    request.overrides = choice;
    EXPECT_THAT([&] { engine().run(graph, request); },
                ThrowsMessage<InputError>(HasSubstr("in query \"3\"")))
        << describe(request);
  }
}

TEST_P(RuleAnswers, IgnoreAFaultAtAValueThatImproves) {
  // Node 1 first holds 4e9, at which its edge overflows, and later 1. Node 4 is never reached.
  const TestGraph graph = parse_graph("0>1:4000000000 0>3:1 3>1:1 1>2:4000000000 4>0:4000000000");
  const Request request = with_rules(fmt::format(
      "state x: i64 = min seed x = 1 rule dst.x <- min(src.x * edge.weight, {})", no_more));
  EXPECT_THAT(engine().run(graph.graph(), request).states[0].integers,
              ElementsAre(1, 1, 4'000'000'000, 1));
}

TEST_P(RuleAnswers, StopIfTheyDoNotConverge) {
  const TestGraph graph = parse_graph("0>1:2 1>2:2 2>1:2 3>4:2");
  const auto diverges = [&](const std::string& text, const char* message) {
    Request request = with_rules(text, {3, 0});
    request.max_rounds = 200;
    EXPECT_THAT([&] { engine().run(graph.graph(), request); },
                ThrowsMessage<ConvergenceError>(HasSubstr(message)));
    request.sources = {3};
    EXPECT_THAT(engine().run(graph.graph(), request).nodes, ElementsAre(3, 4));
  };
  diverges("state x: i64 = max seed x = 0 rule dst.x <- src.x + edge.weight",
           "t.kl: the rules do not converge: query \"0\" reaches a cycle");
  diverges("state x: i64 = min seed x = 0 rule dst.x <- src.x - 1", "reaches a cycle");
  diverges("state x: i64 = max seed x = 0 rule dst.x <- max(src.x + 1, 0)", "200 rounds");
}

TEST_P(RuleAnswers, NeedOneRoundMoreThanTheirLongestWalkAtMost) {
  TestGraph chain{.node_count = 600};
  for (NodeId node = 1; node < chain.node_count; ++node) chain.edges.push_back({node - 1, node});
  for (const char* text : {"state x: i64 = max seed x = 0 rule dst.x <- max(src.x + 1, 0)",
                           "state x: i64 = max state y: i64 = min seed x = 0 seed y = 0 "
                           "rule dst.x <- max(src.x + 1, 0) rule dst.y <- src.y + 2"}) {
    Request request = with_rules(text, {0, 1});
    request.max_rounds = chain.edges.size() + 1;
    for (const Overrides& forced : each_shape()) {
      request.overrides = forced;
      EXPECT_EQ(engine().run(chain.graph(), request).nodes.size(), 600 + 599) << describe(request);
    }
  }
}

TEST_P(RuleAnswers, StopByThemselvesWhereEachRoundIsOverTheWholeGraph) {
  const TestGraph graph = random_graph({Family::uniform, 3000, Weighting::small});
  const Request request =
      with_rules("state x: i64 = max seed x = 0 rule dst.x <- max(src.x + 1, 0)", {0, 1, 2});
  EXPECT_THAT([&] { engine().run(graph.graph(), request); },
              ThrowsMessage<ConvergenceError>(HasSubstr("far more work")));
}

}  // namespace
}  // namespace kleene::test
