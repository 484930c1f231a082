#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "analysis/best_walks.hpp"
#include "analysis/witness/search.hpp"
#include "engine/negative_cycles.hpp"
#include "support/fixture.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

using testing::ElementsAre;

KLEENE_DEVICE_SUITE(Witnesses);

/// Nodes, edges and labels must tell the same walk, from a seed to `target`.
void expect_connected(const TestGraph& graph, const Query& query, NodeId target,
                      const Witness& path) {
  ASSERT_EQ(path.nodes.size(), path.edges.size() + 1);
  ASSERT_EQ(path.labels.size(), graph.labels.empty() ? 0 : path.edges.size());
  EXPECT_THAT(query.from, testing::Contains(path.nodes.front()));
  EXPECT_EQ(path.nodes.back(), target);
  for (std::size_t at = 0; at < path.edges.size(); ++at) {
    const Edge& edge = graph.edges.at(path.edges[at]);
    ASSERT_EQ(std::minmax(edge.src, edge.dst), std::minmax(path.nodes[at], path.nodes[at + 1]));
    ASSERT_TRUE(path.labels.empty() || path.labels[at] == edge.label);
  }
}

void expect_best_walks(const TestGraph& graph, const Request& request, const Answer& answer,
                       std::size_t index, const Walks& walks) {
  const Query query = resolved_query(request, index);
  const auto& to = query.restrictions.to;
  const auto& limit = query.restrictions.limit;
  SCOPED_TRACE(fmt::format("query {}: {}", index, query.restrictions.pattern.value_or("")));
  std::size_t row = answer.offsets[index];
  for (NodeId node = 0; node < graph.node_count; ++node) {
    std::optional<Walk> best;
    for (const NodeId seed : query.from) {
      if (const auto& walk = walks.at(seed, node); walk && (!best || *walk < *best)) best = walk;
    }
    const auto within = [&](auto bound) { return best->weight <= bound; };
    if (!best || (to && std::ranges::count(*to, node) == 0) ||
        (limit && !std::visit(within, *limit)))
      continue;
    ASSERT_LT(row, answer.offsets[index + 1]) << "node " << node << " is missing";
    ASSERT_EQ(answer.nodes[row], node);
    ASSERT_TRUE(request.analysis == Analysis::reach || answer.integers[row] == best->weight);
    ASSERT_EQ(answer.paths[row].edges, std::vector(best->rows.rbegin(), best->rows.rend()));
    expect_connected(graph, query, node, answer.paths[row++]);
  }
  EXPECT_EQ(row, answer.offsets[index + 1]);
}

/// Two times in three, adds a pattern to the restrictions. Returns the best walks under them.
Walks draw_pattern(const TestGraph& graph, const Request& request, Restrictions& restrictions,
                   Random& random) {
  const PatternOracle oracle(graph, restrictions, request.analysis, request.direction);
  if (random.below(3) == 0) return oracle.any_walk();
  const auto drawn = oracle.draw(random, 3);
  restrictions.pattern = drawn.text;
  return drawn.walks;
}

bool came_from_trees(const Answer& answer) {
  return answer.report.explain().find("back from each target") != std::string::npos;
}

TEST_P(Witnesses, AreTheBestWalksUnderEveryCombinationOfRestrictionsAndPatterns) {
  for (std::uint64_t seed = 0; seed < 27; ++seed) {
    Random random(seed);
    const TestGraph graph = random_graph(
        {families[seed % 4], static_cast<NodeId>(7 + seed % 5), Weighting::small, 3, seed});
    Request request{.analysis = analyses[seed % 3],
                    .direction = directions[seed / 3 % 3],
                    .paths = true,
                    .overrides = {.shape = shapes[seed / 9]}};
    std::vector<Walks> expected;
    for (unsigned kinds = 0; kinds <= with_all; ++kinds) {
      Query& query = request.queries.emplace_back(
          Query{"", random.nodes(graph, 1 + kinds % 3),
                random_restrictions(graph, request.analysis, kinds, random)});
      expected.push_back(draw_pattern(graph, request, query.restrictions, random));
    }
    SCOPED_TRACE(graph.name + ", " + describe(request));
    const Answer answer = engine().run(graph.graph(), request);
    for (std::size_t index = 0; index < expected.size(); ++index) {
      ASSERT_NO_FATAL_FAILURE(expect_best_walks(graph, request, answer, index, expected[index]));
    }
  }
}

TEST_P(Witnesses, AreTheBestWalksWithNegativeWeightsToo) {
  int compared = 0;
  for (std::uint64_t seed = 0; seed < 192; ++seed) {
    Random random(seed);
    const TestGraph graph = random_graph({families[seed % 5], 9, Weighting::negative, 3, seed});
    Request request{
        .analysis = Analysis::distances,
        .queries = {{.from = random.nodes(graph, 1 + seed % 3)}},
        .restrictions = random_restrictions(graph, Analysis::distances, seed % 32, random),
        .direction = directions[seed / 32 % 2],
        .paths = true,
        .overrides = {.shape = shapes[seed / 64]}};
    const Walks walks = draw_pattern(graph, request, request.restrictions, random);
    SCOPED_TRACE(graph.name + ", " + describe(request));
    try {
      const Answer answer = engine().run(graph.graph(), request);
      ASSERT_NO_FATAL_FAILURE(expect_best_walks(graph, request, answer, 0, walks));
      ++compared;
    } catch (const NegativeCycle&) {
      // The graph has none, so the pattern must have walked some edge backwards.
      EXPECT_THAT(request.restrictions.pattern.value_or(""), testing::HasSubstr("^"));
    }
  }
  EXPECT_GT(compared, 128);
}

TEST_P(Witnesses, ToSharedTargetsAreTheBestWalksThoughFoundBackwards) {
  int by_trees = 0;
  for (std::uint64_t seed = 0; seed < 45; ++seed) {
    Random random(seed);
    const TestGraph graph = random_graph({families[seed % 4], 11, Weighting::small, 3, seed});
    Request request{
        .analysis = analyses[seed % 3], .direction = directions[seed / 3 % 3], .paths = true};
    request.restrictions = random_restrictions(graph, request.analysis, random.below(32), random);
    request.restrictions.to = random.nodes(graph, 3);
    const Walks walks = draw_pattern(graph, request, request.restrictions, random);
    for (std::size_t query = 0; query < 2000; ++query) {
      request.queries.push_back({.from = random.nodes(graph, 1 + query % 3)});
    }
    SCOPED_TRACE(graph.name + ", " + describe(request));
    const Answer answer = engine().run(graph.graph(), request);
    by_trees += came_from_trees(answer) ? 1 : 0;
    for (std::size_t index = 1940; index < 2000; ++index) {
      ASSERT_NO_FATAL_FAILURE(expect_best_walks(graph, request, answer, index, walks));
    }
  }
  EXPECT_GT(by_trees, 25);
}

TEST_P(Witnesses, FromEveryLeafDoNotEachReadTheHub) {
  TestGraph stars{.node_count = 50'000};
  for (NodeId leaf = 2; leaf < stars.node_count; ++leaf) {
    stars.edges.insert(stars.edges.end(), {{leaf, 0}, {0, leaf}});
    if (leaf % 2 == 0) stars.edges.push_back({leaf, 1});
  }
  const Answer answer = engine().run(
      stars.graph(), {.sources = stars.all_nodes(), .restrictions = {.to = {{1}}}, .paths = true});
  EXPECT_TRUE(came_from_trees(answer));
  ASSERT_EQ(answer.paths.size(), stars.node_count);
  EXPECT_THAT(answer.paths.back().nodes, ElementsAre(stars.node_count - 1, 0, 2, 1));
}

TEST_P(Witnesses, AFewLeaveTheBatchAsItWas) {
  const TestGraph graph = random_graph({Family::uniform, 500, Weighting::small, 0, 1});
  for (const Analysis analysis : analyses) {
    Request request{.analysis = analysis, .overrides = {.shape = Shape::lanes}};
    for (NodeId source = 0; source < 64; ++source) {
      request.queries.push_back({"", {source}, {.to = std::vector(source == 9 ? 1 : 0, source)}});
    }
    const std::uint64_t batches = engine().run(graph.graph(), request).report.batches;
    request.paths = true;
    const Answer answer = engine().run(graph.graph(), request);
    EXPECT_EQ(answer.paths.size(), 1);
    EXPECT_EQ(answer.report.batches, batches);
  }
}

TEST_P(Witnesses, AddUpToTheDistanceAndAreTheSameAskedForAloneOrTogether) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const TestGraph graph = random_graph({families[seed % 6], 150, weightings[seed % 8], 0, seed});
    SCOPED_TRACE(graph.name);
    Request request{.analysis = Analysis::distances, .paths = true};
    request.queries = {{.from = Random(seed).nodes(graph, 2)}};
    const Answer together = engine().run(graph.graph(), request);
    ASSERT_TRUE(same_answer(together, reference_answer(graph, request), Output::rows));

    const Query query = request.queries.front();
    request.queries.assign(together.nodes.size(), query);
    for (std::size_t row = 0; row < together.nodes.size(); ++row) {
      request.queries[row].restrictions.to = {{together.nodes[row]}};
    }
    const Answer alone = engine().run(graph.graph(), request);
    ASSERT_EQ(alone.nodes, together.nodes);
    for (std::size_t row = 0; row < together.nodes.size(); ++row) {
      const Witness& path = together.paths[row];
      expect_connected(graph, query, together.nodes[row], path);
      ASSERT_EQ(alone.paths[row].edges, path.edges);
      const auto expect_sum = [&]<class T>(T distance) {
        T sum = 0;
        for (const EdgeIndex edge : path.edges) sum += std::get<T>(graph.edges[edge].weight);
        EXPECT_EQ(sum, distance);
      };
      together.reals.empty() ? expect_sum(together.integers[row]) : expect_sum(together.reals[row]);
    }
  }
}

TEST_P(Witnesses, MetFromBothEndsAreThoseOfTheWholeTree) {
  const std::array patterns{".*", ".+", "(.|^.)+/.", "./.*/^."};
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const TestGraph graph = random_graph({families[seed % 6], 400, Weighting::small, 3, seed});
    Request request{.analysis = Analysis::hops,
                    .queries = {{.from = Random(seed).nodes(graph, 1 + seed % 2)}},
                    .restrictions = {.pattern = patterns[seed / 6]},
                    .direction = directions[seed % 5 % 3],
                    .paths = true};
    SCOPED_TRACE(graph.name + ", " + describe(request));
    const Answer together = engine().run(graph.graph(), request);
    request.queries.resize(together.nodes.size(), Query(request.queries.front()));
    for (std::size_t row = 0; row < together.nodes.size(); ++row) {
      request.queries[row].restrictions.to = {{together.nodes[row]}};
    }
    const Answer alone = engine().run(graph.graph(), request);
    ASSERT_EQ(alone.nodes, together.nodes);
    for (std::size_t row = 0; row < together.nodes.size(); ++row) {
      ASSERT_EQ(alone.paths[row].nodes, together.paths[row].nodes);
      ASSERT_EQ(alone.paths[row].edges, together.paths[row].edges);
    }
  }
}

TEST_P(Witnesses, FoundWithoutTheEngineAreThoseFoundWithIt) {
  const std::array patterns{".*", ".+", "(.|^.)+/.", "./.*/^."};
  std::size_t compared = 0;
  for (std::uint64_t seed = 0; seed < 96; ++seed) {
    Random random(seed);
    const TestGraph graph = random_graph({families[seed % 7], 120, weightings[seed % 8], 3, seed});
    Request request{
        .analysis = Analysis::distances,
        .queries = {{.from = random.nodes(graph, 1 + seed % 3)}},
        .restrictions = random_restrictions(graph, Analysis::distances, seed % 5 * 7, random),
        .direction = directions[seed / 8 % 3],
        .paths = true};
    request.restrictions.to.reset();
    request.restrictions.pattern = patterns[seed / 24];
    const Graph& stored = graph.graph();
    const Queries queries(stored, request);
    if (!queries.ordered() || queries.analysis() != Analysis::distances) continue;
    SCOPED_TRACE(graph.name + ", " + describe(request));
    const Answer answer = engine().run(stored, request);
    const Incidence edges(*stored.data(), 1);
    const std::vector<Witness> paths =
        WitnessSearch(queries, edges)
            .paths_unaided({0, answer.nodes, answer.integers, answer.reals}, ~u64{0});
    ASSERT_EQ(paths.size(), answer.paths.size());
    for (std::size_t row = 0; row < paths.size(); ++row, ++compared) {
      ASSERT_EQ(paths[row].nodes, answer.paths[row].nodes);
      ASSERT_EQ(paths[row].edges, answer.paths[row].edges);
    }
  }
  EXPECT_GT(compared, 2000);
}

TEST_P(Witnesses, TakeTheLightestOfParallelEdges) {
  const Answer answer =
      engine().run(parse_graph("0>1:8 0>1:3 0>1:6 1>2:1 0>2:5").graph(),
                   {.analysis = Analysis::distances, .sources = {0}, .paths = true});
  EXPECT_THAT(answer.integers, ElementsAre(0, 3, 4));
  EXPECT_THAT(answer.paths[2].edges, ElementsAre(1, 3));
}

TEST_P(Witnesses, FollowTheBestOfManyPredecessors) {
  std::string edges;
  for (int node = 1; node <= 2000; ++node)
    edges += fmt::format("0>{0}:1 {0}>2001:{1} ", node, 2001 - node);
  const TestGraph graph = parse_graph(edges);
  for (const Overrides& forced : each_shape()) {
    const Answer answer = engine().run(
        graph.graph(),
        {.analysis = Analysis::distances, .sources = {0}, .paths = true, .overrides = forced});
    EXPECT_EQ(answer.integers.back(), 2);
    EXPECT_THAT(answer.paths.back().nodes, ElementsAre(0, 2000, 2001));
  }
}

TEST_P(Witnesses, AreTheSameForAnyBatchSize) {
  const TestGraph graph = parse_graph("0>1 0>2 1>3 2>3 3>4 3>5");
  for (const std::size_t size : {1, 33, 12000}) {
    const Answer answer =
        engine().run(graph.graph(), {.sources = std::vector<NodeId>(size, 0), .paths = true});
    ASSERT_EQ(answer.paths.size(), 6 * size);
    for (std::size_t row = 5; row < answer.paths.size(); row += 6) {
      ASSERT_THAT(answer.paths[row].nodes, ElementsAre(0, 1, 3, 5));
    }
  }
}

TEST_P(Witnesses, MayPassAboveTheLimitWhereWeightsAreNegative) {
  const Answer answer = engine().run(parse_graph("0>1:2 0>2:6 2>1:-5 1>3:1").graph(),
                                     {.analysis = Analysis::distances,
                                      .sources = {0},
                                      .restrictions = {.limit = std::int64_t{2}},
                                      .paths = true});
  EXPECT_THAT(answer.nodes, ElementsAre(0, 1, 3));
  EXPECT_THAT(answer.paths[2].nodes, ElementsAre(0, 2, 1, 3));
}

TEST_P(Witnesses, KeepTheirOrderWhenTooLongToHoldAtOnce) {
  TestGraph chain{.node_count = 1600};
  for (NodeId node = 1; node < chain.node_count; ++node) chain.edges.push_back({node - 1, node});
  const Answer answer = engine().run(
      chain.graph(), {.analysis = Analysis::hops, .sources = {0, 1, 2}, .paths = true});
  ASSERT_EQ(answer.paths.size(), 1600 + 1599 + 1598);
  for (std::size_t row = 0; row < answer.paths.size(); ++row) {
    ASSERT_EQ(answer.paths[row].nodes.back(), answer.nodes[row]);
    ASSERT_EQ(answer.paths[row].edges.size(), answer.integers[row]);
  }
}

}  // namespace
}  // namespace kleene::test
