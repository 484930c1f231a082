#include <gmock/gmock.h>

#include "kleene/error.hpp"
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
