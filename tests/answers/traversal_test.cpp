// Unrestricted queries on random graphs, under every choice that can be forced.
#include "support/fixture.hpp"
#include "support/random.hpp"

namespace kleene::test {
namespace {

KLEENE_DEVICE_SUITE(Traversal);

Request some_sources(const TestGraph& graph, Analysis analysis, std::size_t count,
                     Direction direction = Direction::forward) {
  return {
      .analysis = analysis, .sources = Random(count).nodes(graph, count), .direction = direction};
}

void add_merged_queries(Request& request, const TestGraph& graph) {
  Random random(graph.node_count);
  for (const std::size_t seeds : {2U, 0U, 7U, 1U, graph.node_count / 2}) {
    request.queries.push_back({.from = random.nodes(graph, seeds)});
  }
  request.queries.push_back({.from = graph.all_nodes()});
}

class Sweep : public DeviceTest {
 protected:
  static void check_topologies(Analysis analysis, Weighting weighting) {
    for (const Family family : families) {
      const TestGraph graph = random_graph({family, 333, weighting, 0, 2});
      check(graph, some_sources(graph, analysis, 5), each_shape_and_topology());
    }
  }
};
KLEENE_ON_EACH_DEVICE(Sweep);

TEST_P(Sweep, ReachUnderEveryTopology) { check_topologies(Analysis::reach, Weighting::none); }
TEST_P(Sweep, HopsUnderEveryTopology) { check_topologies(Analysis::hops, Weighting::none); }
TEST_P(Sweep, DistancesUnderEveryTopology) {
  check_topologies(Analysis::distances, Weighting::small);
}
TEST_P(Sweep, NegativeDistancesUnderEveryTopology) {
  check_topologies(Analysis::distances, Weighting::negative);
}
TEST_P(Sweep, RealDistancesUnderEveryTopology) {
  check_topologies(Analysis::distances, Weighting::real);
}

TEST_P(Traversal, EveryOutputInEveryDirection) {
  for (const Family family : families) {
    const TestGraph graph = random_graph({family, 150, Weighting::small, 0, 1});
    for (const Analysis analysis : analyses) {
      for (const Direction direction : directions) {
        check_outputs(graph, some_sources(graph, analysis, 6, direction), each_shape());
      }
    }
  }
}

TEST_P(Traversal, PullsFollowEveryDirection) {
  const TestGraph graph = random_graph({Family::skewed, 300, Weighting::small, 0, 3});
  for (const Analysis analysis : analyses) {
    for (const Direction direction : {Direction::reverse, Direction::undirected}) {
      check(graph, some_sources(graph, analysis, 3, direction), each_shape_and_topology());
    }
  }
}

TEST_P(Traversal, EveryKindOfWeight) {
  for (const Weighting weighting : weightings) {
    for (const Family family : {Family::uniform, Family::deep, Family::symmetric}) {
      const TestGraph graph = random_graph({family, 200, weighting, 0, 4});
      check_outputs(graph, some_sources(graph, Analysis::distances, 9), each_shape());
      check(graph, some_sources(graph, Analysis::distances, 2, Direction::reverse), each_shape());
    }
  }
}

TEST_P(Traversal, EveryPassOnAndOff) {
  std::vector<Overrides> choices;
  for (const Overrides& shape : each_shape()) {
    for (const Overrides& pass : each_pass()) choices.push_back({shape.shape, {}, pass.passes});
  }
  for (const Family family : {Family::skewed, Family::deep}) {
    const TestGraph graph = random_graph({family, 200, Weighting::small, 0, 5});
    for (const Analysis analysis : analyses) {
      check_outputs(graph, some_sources(graph, analysis, 4), choices);
    }
  }
}

TEST_P(Traversal, RenumberedNodesUnderEveryTopology) {
  std::vector<Overrides> choices = each_shape_and_topology();
  for (Overrides& choice : choices) choice.passes["graph.reorder"] = true;
  for (const Family family : {Family::skewed, Family::deep, Family::symmetric}) {
    const TestGraph graph = random_graph({family, 500, Weighting::small, 0, 6});
    for (const Analysis analysis : analyses) {
      check(graph, some_sources(graph, analysis, 3), choices);
    }
  }
}

TEST_P(Traversal, BatchSizesRoundEachLaneWidth) {
  const TestGraph graph = random_graph({Family::uniform, 61, Weighting::small, 0, 7});
  const std::vector<Overrides> choices{{}, {.shape = Shape::lanes}, {.shape = Shape::block}};
  for (std::size_t width = 2; width <= 1024; width *= 2) {
    for (const std::size_t count : {width - 1, width, width + 1}) {
      for (const Analysis analysis : analyses) {
        check_outputs(graph, some_sources(graph, analysis, count), choices);
      }
    }
  }
}

TEST_P(Traversal, NodeCountsRoundEachWord) {
  for (const NodeId nodes : {1, 2, 31, 32, 33, 63, 64, 65, 1023, 1024, 1025}) {
    const TestGraph graph = random_graph({Family::symmetric, nodes, Weighting::small, 0, 8});
    for (const Analysis analysis : {Analysis::hops, Analysis::distances}) {
      check(graph, {.analysis = analysis, .sources = {nodes - 1, 0}}, each_shape_and_topology());
    }
  }
}

TEST_P(Traversal, MergedSeeds) {
  for (const Weighting weighting : {Weighting::small, Weighting::negative, Weighting::real}) {
    for (const Family family : {Family::skewed, Family::deep}) {
      const TestGraph graph = random_graph({family, 700, weighting, 0, 9});
      for (const Analysis analysis : analyses) {
        Request request = some_sources(graph, analysis, 2);
        add_merged_queries(request, graph);
        check_outputs(graph, request, each_shape());
      }
    }
  }
}

TEST_P(Traversal, AllSources) {
  for (const Family family : families) {
    const TestGraph graph = random_graph({family, 260, Weighting::small, 0, 10});
    for (const Analysis analysis : analyses) {
      check_outputs(graph, {.analysis = analysis, .sources = graph.all_nodes()}, {Overrides{}});
    }
  }
}

TEST_P(Traversal, LongBatchesInWhichManyQueriesGoNowhere) {
  const TestGraph graph = random_graph({Family::skewed, 100, Weighting::small, 0, 12});
  for (const Analysis analysis : analyses) {
    Request request = some_sources(graph, analysis, 2100);
    add_merged_queries(request, graph);
    check_outputs(graph, request, {{.shape = Shape::lanes}});
  }
}

TEST_P(Traversal, NoNodesOrNoQueries) {
  for (const NodeId nodes : {0, 40}) {
    const TestGraph graph = random_graph({Family::uniform, nodes, Weighting::small});
    for (const Analysis analysis : analyses) {
      check_outputs(graph, {.analysis = analysis}, each_shape());
      check_outputs(graph, {.analysis = analysis, .queries = {Query{}}}, each_shape());
    }
  }
}

TEST_P(Traversal, FloatSumsHaveTheSameBitsEverywhere) {
  const TestGraph graph = random_graph({Family::uniform, 3000, Weighting::real, 0, 11});
  Request request = some_sources(graph, Analysis::distances, 20);
  request.output = Output::summary;
  const auto serial = Engine({.device = "cpu", .threads = 1}).run(graph.graph(), request).summaries;
  for (Overrides choice : each_shape()) {
    for (const bool reorder : {false, true}) {
      choice.passes["graph.reorder"] = reorder;
      request.overrides = choice;
      EXPECT_TRUE(engine().run(graph.graph(), request).summaries == serial) << describe(request);
    }
  }
}

}  // namespace
}  // namespace kleene::test
