#include <fmt/core.h>
#include <gmock/gmock.h>

#include "kleene/error.hpp"
#include "kleene/rules.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"

namespace kleene::test {
namespace {

KLEENE_DEVICE_SUITE(Acyclic);

/// A chain with short cuts, numbered out of its order.
TestGraph deep_graph(Weighting weighting, std::uint64_t seed) {
  constexpr NodeId size = 307;
  TestGraph graph = random_graph({Family::uniform, size, weighting, 3, seed});
  graph.edges.resize(2 * size);
  Random random(seed);
  for (NodeId at = 0; at < graph.edges.size(); ++at) {
    const NodeId tail = at % (size - 1);
    const auto head = static_cast<NodeId>(tail + 1 + (at < size ? 0 : random.below(9)));
    graph.edges[at].src = tail * 100 % size;
    graph.edges[at].dst = std::min(head, size - 1) * 100 % size;
  }
  return graph;
}

bool was_swept(const Answer& answer) {
  return answer.report.explain().find("without cycles") != std::string::npos;
}

TEST_P(Acyclic, ASweepAnswersAsASearchDoes) {
  const std::array patterns{".*", "(./.)+", "^.*", ".*/a/.*"};
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const TestGraph graph =
        deep_graph(seed % 3 == 0 ? Weighting::negative_real : Weighting::negative, seed);
    Random random(seed);
    Request request{.analysis = Analysis::distances,
                    .sources = random.nodes(graph, 3),
                    .direction = directions[seed / 20],
                    .output = outputs[seed % 5 % 4],
                    .paths = seed % 5 == 4};
    for (unsigned kinds = 0; kinds <= with_all; ++kinds) {
      Query& query = request.queries.emplace_back(
          Query{"", random.nodes(graph, 1 + kinds % 3),
                random_restrictions(graph, request.analysis, kinds, random)});
      query.restrictions.pattern = patterns[random.below(4)];
    }
    SCOPED_TRACE(graph.name + ", " + describe(request));
    const Answer swept = engine().run(graph.graph(), request);
    request.overrides.shape = Shape::block;
    const Answer searched = engine().run(graph.graph(), request);
    ASSERT_TRUE(was_swept(swept) && !was_swept(searched));
    ASSERT_TRUE(same_answer(swept, searched, request.output));
    ASSERT_EQ(swept.paths.size(), searched.paths.size());
    for (std::size_t row = 0; row < swept.paths.size(); ++row) {
      ASSERT_EQ(swept.paths[row].edges, searched.paths[row].edges);
    }
  }
}

TEST_P(Acyclic, ASweepRunsRulesAsASearchDoes) {
  const std::array texts{
      "state x: {0} = max seed x = node.cost rule dst.x <- src.x + edge.weight",
      "param k = 1 state x: {0} = min seed x = k rule dst.x <- src.x - k * dst.cost + edge.weight",
      "state x: f64 = max seed x = 0.1 rule dst.x <- min(src.x + 0.3, 500) + src.cost",
      "state x: {0} = max state y: bits = or state z: i64 = flat seed x = 0 seed z = node.cost "
      "rule dst.x <- src.x + edge.weight rule dst.z <- src.z "
      "rule dst.y <- src.y | 1 << dst.cost if src.x >= 0 and edge.label != \"c\""};
  const std::array patterns{".*", "(./.)+", "^.*", ".*/a/.*"};
  for (std::uint64_t seed = 0; seed < 32; ++seed) {
    const bool real = seed % 3 == 0;
    const TestGraph graph = deep_graph(Weighting::negative, seed);
    Random random(seed);
    std::vector<std::int64_t> costs(graph.node_count);
    for (std::int64_t& cost : costs) cost = static_cast<std::int64_t>(random.below(9));
    const std::string text = fmt::format(fmt::runtime(texts[seed % 4]), real ? "f64" : "i64");
    Request request{.sources = random.nodes(graph, 2),
                    .direction = directions[seed / 16],
                    .output = outputs[seed / 4 % 4],
                    .rules = Rules(text, "t.kl").with_nodes({{"cost", costs}})};
    for (unsigned kinds = 0; kinds <= (seed % 4 == 3 ? with_all - with_limit : with_all); ++kinds) {
      Query& query = request.queries.emplace_back(
          Query{"", random.nodes(graph, 1 + kinds % 3),
                random_restrictions(graph, Analysis::distances, kinds, random)});
      query.restrictions.pattern = patterns[random.below(seed % 5 % 4 + 1)];
      if (seed % 4 == 1) query.params["k"] = std::int64_t{kinds % 3};
    }
    SCOPED_TRACE(text + ", " + describe(request));
    const Answer swept = engine().run(graph.graph(), request);
    request.overrides.shape = Shape::block;
    const Answer searched = engine().run(graph.graph(), request);
    ASSERT_TRUE(was_swept(swept) && !was_swept(searched));
    ASSERT_TRUE(same_answer(swept, searched, request.output));
    ASSERT_EQ(swept.states.size(), searched.states.size());
    for (std::size_t state = 0; state < swept.states.size(); ++state) {
      ASSERT_EQ(swept.states[state].integers, searched.states[state].integers);
      ASSERT_EQ(swept.states[state].reals, searched.states[state].reals);
      ASSERT_EQ(swept.states[state].marks, searched.states[state].marks);
    }
  }
}

TEST_P(Acyclic, ASweepNamesTheFaultOfARule) {
  const Request request{
      .sources = {(307 - 2) * 100 % 307, 0},
      .rules = Rules("state x: i64 = max seed x = 1 rule dst.x <- src.x * 2", "t.kl")};
  EXPECT_THAT([&] { engine().run(deep_graph(Weighting::small, 1).graph(), request); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("in query \"0\"")));
}

TEST_P(Acyclic, ASweepCountsEachQueryAndStopsAtAFault) {
  const Request request{
      .sources = std::vector<NodeId>(5000, 0),
      .output = Output::count,
      .rules = Rules("state x: i64 = max seed x = 1 rule dst.x <- src.x * 2", "t.kl")};
  Control control;
  EXPECT_THROW(engine().run(deep_graph(Weighting::small, 1).graph(), request, &control),
               InputError);
  EXPECT_THAT(control.queries_done.load(), testing::AllOf(testing::Gt(0), testing::Le(1024)));
}

TEST_P(Acyclic, StatesThatNoEdgeImprovesAreSearched) {
  const TestGraph graph = deep_graph(Weighting::small, 1);
  for (const std::string_view join : {"min", "max"}) {
    const std::string text = fmt::format(
        "state x: i64 = min state y: i64 = {} seed x = 0 seed y = 0 "
        "rule dst.x <- src.x + edge.weight rule dst.y <- src.y + 1",
        join);
    const Request request{.sources = {0}, .rules = Rules(text, "t.kl")};
    EXPECT_EQ(was_swept(engine().run(graph.graph(), request)), join == "max");
  }
}

TEST_P(Acyclic, ALoopIsACycle) {
  TestGraph graph = deep_graph(Weighting::negative, 1);
  graph.edges.push_back({100, 100, std::int64_t{1}});
  EXPECT_FALSE(
      was_swept(engine().run(graph.graph(), {.analysis = Analysis::distances, .sources = {0}})));
}

TEST_P(Acyclic, ASweepRefusesADistanceThatDoesNotFit) {
  TestGraph graph = deep_graph(Weighting::negative, 1);
  for (Edge& edge : graph.edges) edge.weight = -(std::int64_t{1} << 56);
  EXPECT_THAT(
      [&] { engine().run(graph.graph(), {.analysis = Analysis::distances, .sources = {0}}); },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("does not fit")));
}

}  // namespace
}  // namespace kleene::test
