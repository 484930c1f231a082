// Targets, labels, avoided nodes, cuts and limits: alone, combined, shared and for each query.
#include "support/fixture.hpp"
#include "support/random.hpp"

namespace kleene::test {
namespace {

KLEENE_DEVICE_SUITE(Restricted);

/// Each query has restrictions of its own, of the given kinds.
Request what_ifs(const TestGraph& graph, Analysis analysis, unsigned kinds, std::size_t count,
                 Random& random) {
  Request request{.analysis = analysis};
  for (std::size_t query = 0; query < count; ++query) {
    request.queries.push_back(
        {.from = random.nodes(graph, 1 + query % 3),
         .restrictions = random_restrictions(graph, analysis, kinds, random)});
  }
  return request;
}

TEST_P(Restricted, EveryCombinationSharedByTheBatch) {
  for (unsigned kinds = 1; kinds <= with_all; ++kinds) {
    SCOPED_TRACE("kinds and seed " + std::to_string(kinds));
    Random random(kinds);
    const TestGraph graph = random_graph({families[kinds % 5], 90, Weighting::small, 4, kinds});
    for (const Analysis analysis : analyses) {
      for (const Direction direction : directions) {
        check(graph,
              {.analysis = analysis,
               .sources = random.nodes(graph, 7),
               .restrictions = random_restrictions(graph, analysis, kinds, random),
               .direction = direction,
               .output = outputs[random.below(outputs.size())]},
              each_shape());
      }
    }
  }
}

TEST_P(Restricted, EveryCombinationForEachQuery) {
  for (unsigned kinds = 1; kinds <= with_all; ++kinds) {
    SCOPED_TRACE("kinds and seed " + std::to_string(kinds));
    Random random(kinds);
    const TestGraph graph = random_graph({families[kinds % 6], 90, Weighting::small, 4, kinds});
    for (const Analysis analysis : analyses) {
      Request request = what_ifs(graph, analysis, kinds, 11, random);
      request.direction = directions[random.below(directions.size())];
      check_outputs(graph, request, each_shape());
    }
  }
}

TEST_P(Restricted, AQueryOverridesWhatTheBatchShares) {
  const TestGraph graph = random_graph({Family::skewed, 120, Weighting::small, 3, 1});
  Random random(1);
  for (const Analysis analysis : analyses) {
    Request request{.analysis = analysis, .sources = random.nodes(graph, 3)};
    for (unsigned kinds = 0; kinds <= with_all; ++kinds) {
      request.queries.push_back(what_ifs(graph, analysis, kinds, 1, random).queries[0]);
    }
    check_outputs(graph, request, each_shape());
    request.restrictions = random_restrictions(graph, analysis, with_all, random);
    check_outputs(graph, request, each_shape());
  }
}

TEST_P(Restricted, UnderEveryTopology) {
  for (const Family family : {Family::skewed, Family::deep, Family::symmetric, Family::hubs}) {
    const TestGraph graph = random_graph({family, 300, Weighting::small, 3, 2});
    Random random(2);
    for (const Analysis analysis : analyses) {
      for (const unsigned kinds :
           {with_labels | with_avoid | with_cut, with_targets | with_limit}) {
        check(graph, what_ifs(graph, analysis, kinds, 5, random), each_shape_and_topology());
      }
    }
  }
}

TEST_P(Restricted, UnderEveryPass) {
  for (const Family family : {Family::skewed, Family::deep}) {
    const TestGraph graph = random_graph({family, 300, Weighting::small, 3, 3});
    Random random(3);
    for (const Analysis analysis : analyses) {
      for (const unsigned kinds : {with_labels | with_avoid | with_cut, with_targets | with_cut}) {
        check_outputs(graph, what_ifs(graph, analysis, kinds, 9, random), each_pass());
      }
    }
  }
}

TEST_P(Restricted, WithEveryKindOfWeight) {
  for (const Weighting weighting : weightings) {
    const TestGraph graph = random_graph({Family::uniform, 150, weighting, 3, 4});
    Random random(4);
    for (const unsigned kinds : {with_limit, with_targets, with_cut, with_all}) {
      SCOPED_TRACE("kinds " + std::to_string(kinds));
      check_outputs(graph, what_ifs(graph, Analysis::distances, kinds, 8, random), each_shape());
    }
  }
}

TEST_P(Restricted, CutsOfFewOrManyEdgesOfOneHub) {
  for (const LabelId label_count : {0, 3}) {
    const TestGraph graph = random_graph({Family::hubs, 200, Weighting::small, label_count, 1});
    for (const std::size_t one_in : {2, 40}) {
      std::vector<Cut> cuts;
      for (std::size_t row = 0; row < graph.edges.size(); row += one_in) {
        cuts.push_back({graph.edges[row].src, graph.edges[row].dst});
      }
      check(graph, {.analysis = Analysis::hops,
                    .sources = graph.all_nodes(),
                    .restrictions = {.cut = cuts}});
    }
  }
}

TEST_P(Restricted, HundredsOfLabels) {
  const TestGraph graph = random_graph({Family::skewed, 200, Weighting::none, 300, 5});
  Random random(5);
  check(graph, what_ifs(graph, Analysis::hops, with_labels | with_cut, 40, random), each_shape());
}

TEST_P(Restricted, OverAThousandDifferentCuts) {
  const TestGraph graph = random_graph({Family::deep, 80, Weighting::small, 2, 6});
  for (const Analysis analysis : analyses) {
    Request request{.analysis = analysis, .output = Output::summary};
    Random random(6);
    for (int query = 0; query < 1030; ++query) {
      const Edge& edge = graph.edges[random.below(graph.edges.size())];
      request.queries.push_back({.from = {random.node(graph)},
                                 .restrictions = {.cut = std::vector{Cut{edge.src, edge.dst}}}});
    }
    check(graph, request, {{}, {.shape = Shape::lanes}, {.shape = Shape::block}});
  }
}

TEST_P(Restricted, AThousandWhatIfsAreOneBatch) {
  const TestGraph graph = random_graph({Family::deep, 1000, Weighting::none, 2, 7});
  Request request{.analysis = Analysis::hops, .output = Output::summary};
  for (std::size_t edge = 0; edge < 1024; ++edge) {
    const Cut cut{graph.edges[edge].src, graph.edges[edge].dst};
    request.queries.push_back({.from = {0}, .restrictions = {.cut = std::vector{cut}}});
  }
  check(graph, request);
  EXPECT_EQ(engine().run(graph.graph(), request).report.batches, 1);
}

TEST_P(Restricted, TargetsAndLimitsEndTheSearchEarly) {
  TestGraph chain{.node_count = 20'000, .weights = WeightKind::integer};
  for (NodeId node = 1; node < chain.node_count; ++node) {
    chain.edges.push_back({node - 1, node, std::int64_t{1} + node % 3});
  }
  for (const Analysis analysis : analyses) {
    for (const Shape shape : shapes) {
      Request request{.analysis = analysis, .sources = {0, 1}, .overrides = {.shape = shape}};
      const auto rounds = [&] { return engine().run(chain.graph(), request).report.rounds(); };
      const std::uint64_t whole = rounds();
      request.restrictions = {.to = {{7, 9}}};
      EXPECT_LT(10 * rounds(), whole) << "targets, " << describe(request);
      request.restrictions = {.limit = std::int64_t{9}};
      EXPECT_LT(10 * rounds(), whole) << "limit, " << describe(request);
    }
  }
}

TEST_P(Restricted, AFloatLimitBoundsIntegersAndTheReverse) {
  Request request{.analysis = Analysis::distances, .sources = {0}};
  request.restrictions.limit = 2.5;
  check(parse_graph("0>1:2 1>2:1"), request, each_shape());
  request.restrictions.limit = std::int64_t{2};
  check(parse_graph("0>1:2.0 1>2:0.25"), request, each_shape());
}

}  // namespace
}  // namespace kleene::test
