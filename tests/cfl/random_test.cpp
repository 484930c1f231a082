// Random grammars on random graphs, against the textbook solver.
#include <fmt/core.h>

#include <algorithm>

#include "kleene/cfl.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"
#include "support/textbook.hpp"

namespace kleene::test {
namespace {

using Productions = std::vector<Production>;
using Pairs = std::map<std::pair<NodeId, NodeId>, std::size_t>;

/// The labels are a, b, then f and g under each index.
TestGraph labelled_graph(NodeId nodes, std::size_t edges, unsigned indices, Random& random) {
  TestGraph graph{.node_count = nodes, .labels = {"a", "b"}};
  for (unsigned index = 0; index < indices; ++index) {
    for (const char* stem : {"f", "g"}) graph.labels.push_back(fmt::format("{}_{}", stem, index));
  }
  while (graph.edges.size() < edges) {
    const auto label = random.below(2) == 0 ? random.below(2) : 2 + random.below(2 * indices);
    graph.edges.push_back({.src = random.node(graph),
                           .dst = random.node(graph),
                           .label = static_cast<LabelId>(label)});
  }
  return graph;
}

Productions random_rules(Random& random) {
  const auto name = [&](const char* stem) {
    return std::string(stem) + (random.below(4) == 0 ? "_i" : "");
  };
  std::vector<std::string> heads{name("S"), name("A"), name("B"), name("C")};
  heads.resize(1 + random.below(heads.size()));
  const std::vector<std::string> terminals{"a", "b", "f_i", "g_i"};
  Productions rules;
  for (const std::string& head : heads) {
    for (auto count = 1 + random.below(4); count > 0; --count) {
      // The last rule of each head is short and ends the recursion, so that most derive something.
      std::vector<std::string> body(random.below(count > 1 ? 6 : 3));
      for (std::string& word : body) {
        const auto& words = count > 1 && random.below(2) == 0 ? heads : terminals;
        word = random.below(6) == 0 ? "^" : "";
        word += words[random.below(words.size())];
      }
      rules.push_back({head, body});
    }
  }
  return rules;
}

/// The rows that the request should give, each with the length of its witness.
std::vector<std::map<NodeId, std::size_t>> rows_of(const Pairs& pairs, const Request& request) {
  std::vector<Query> queries;
  for (const NodeId source : request.sources) queries.push_back({.from = {source}});
  queries.insert(queries.end(), request.queries.begin(), request.queries.end());
  std::vector<std::map<NodeId, std::size_t>> rows;
  for (const Query& query : queries) {
    const auto& to = query.restrictions.to ? query.restrictions.to : request.restrictions.to;
    auto& own = rows.emplace_back();
    for (const NodeId seed : query.from) {
      const auto end = pairs.lower_bound({seed + 1, 0});
      for (auto pair = pairs.lower_bound({seed, 0}); pair != end; ++pair) {
        const NodeId node = pair->first.second;
        if (to && std::ranges::count(*to, node) == 0) continue;
        std::size_t& length = own.try_emplace(node, pair->second).first->second;
        length = std::min(length, pair->second);
      }
    }
  }
  return rows;
}

class RandomGrammars : public DeviceTest {
 protected:
  static void check_outputs(const TestGraph& graph, const Productions& rules, Request request,
                            const Pairs& pairs) {
    Answer expected{.offsets = {0}, .per_node = std::vector<std::uint64_t>(graph.node_count)};
    for (const auto& rows : rows_of(pairs, request)) {
      for (const auto& [node, length] : rows) {
        expected.nodes.push_back(node);
        ++expected.per_node[node];
      }
      expected.offsets.push_back(expected.count += rows.size());
      expected.summaries.push_back({rows.size()});
    }
    const Grammar grammar = Grammar::parse(grammar_text(rules));
    for (const Output output : outputs) {
      request.output = output;
      ASSERT_TRUE(same_answer(cfl(engine(), graph.graph(), grammar, request), expected, output))
          << describe(request) << "\n"
          << grammar_text(rules);
    }
  }
};
KLEENE_ON_EACH_DEVICE(RandomGrammars);

TEST_P(RandomGrammars, AgreeOnAllPairs) {
  std::size_t total = 0;
  for (unsigned seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Productions rules = random_rules(random);
    const auto nodes = static_cast<NodeId>(1 + random.below(12));
    const TestGraph graph = labelled_graph(nodes, 1 + random.below(3 * nodes), 2, random);
    const Pairs pairs = textbook_pairs(graph, rules, 2);
    check_outputs(graph, rules, {.sources = graph.all_nodes()}, pairs);
    total += pairs.size();
  }
  EXPECT_GT(total, 5000U);
}

TEST_P(RandomGrammars, AgreeFromSomeSourcesToSomeTargets) {
  for (unsigned seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 10'000);
    const Productions rules = random_rules(random);
    const TestGraph graph = labelled_graph(16, 40, 3, random);
    Request request{.sources = random.nodes(graph, random.below(3))};
    if (random.below(2) == 0) request.restrictions.to = random.nodes(graph, 8);
    for (auto count = random.below(3); count > 0; --count) {
      Query& query = request.queries.emplace_back(Query{.from = random.nodes(graph, 3)});
      if (random.below(2) == 0) query.restrictions.to = random.nodes(graph, 8);
    }
    check_outputs(graph, rules, request, textbook_pairs(graph, rules, 3));
  }
}

TEST_P(RandomGrammars, AgreeOnTheEdgesThatDirectionAndRestrictionsLeave) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + 20'000);
    const Productions rules = random_rules(random);
    const TestGraph graph = labelled_graph(10, 24, 2, random);
    const Edge cut = graph.edges[0];
    const Request request{
        .sources = graph.all_nodes(),
        .restrictions = {.labels = {{0, 2, 3, 4, 5}}, .cut = {{{cut.src, cut.dst}}}},
        .direction = directions[seed % 3]};
    TestGraph left{.node_count = graph.node_count, .labels = graph.labels};
    for (const Edge& edge : graph.edges) {
      if (edge.label == 1 || (edge.src == cut.src && edge.dst == cut.dst)) continue;
      if (request.direction != Direction::reverse) left.edges.push_back(edge);
      if (request.direction == Direction::forward) continue;
      left.edges.push_back({edge.dst, edge.src, edge.weight, edge.label});
    }
    check_outputs(graph, rules, request, textbook_pairs(left, rules, 2));
  }
}

/// Sets of many words and tiles, which grow over many rounds.
TEST_P(RandomGrammars, AgreeOnLargerGraphs) {
  const std::vector<Productions> grammars{
      {{"S", {}}, {"S", {"S", "S"}}, {"S", {"a"}}, {"S", {"f_i", "S", "g_i"}}},
      {{"S", {"^a", "S", "a"}}, {"S", {"^f_i", "S", "f_i"}}, {"S", {"^b", "b"}}},
      {{"V", {}},
       {"V", {"^A", "V"}},
       {"V", {"V", "A"}},
       {"V", {"M"}},
       {"V", {"^f_i", "V", "f_i"}},
       {"M", {"^b", "V", "b"}},
       {"A", {"a"}},
       {"A", {"a", "M"}}}};
  Random random(1);
  for (const Productions& rules : grammars) {
    for (const auto& [nodes, edges] : {std::pair{70U, 200U}, {1500U, 1400U}}) {
      const TestGraph graph = labelled_graph(nodes, edges, 3, random);
      const Pairs pairs = textbook_pairs(graph, rules, 3);
      check_outputs(graph, rules, {.sources = graph.all_nodes()}, pairs);
      check_outputs(graph, rules, {.sources = random.nodes(graph, 20)}, pairs);
    }
  }
}

/// The walk as a graph of its own, a line.
TestGraph line_of(const Witness& witness, const TestGraph& graph) {
  TestGraph line{.node_count = static_cast<NodeId>(witness.nodes.size()), .labels = graph.labels};
  for (NodeId at = 0; at < witness.edges.size(); ++at) {
    const Edge& edge = graph.edges.at(witness.edges[at]);
    const std::pair step{witness.nodes[at], witness.nodes[at + 1]};
    EXPECT_EQ(std::minmax(step.first, step.second), std::minmax(edge.src, edge.dst));
    EXPECT_EQ(witness.labels[at], edge.label);
    if (step.first == edge.src) line.edges.push_back({at, at + 1, {}, edge.label});
    if (step.first == edge.dst) line.edges.push_back({at + 1, at, {}, edge.label});
  }
  return line;
}

TEST_P(RandomGrammars, WitnessesAreDerivedShortAndTheSameInAnyCompany) {
  std::size_t edges = 0;
  std::size_t fewest_edges = 0;
  for (unsigned seed = 0; seed < 500 && !HasFailure(); ++seed) {
    Random random(seed + 30'000);
    const Productions rules = random_rules(random);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, grammar_text(rules)));
    const TestGraph graph = labelled_graph(8, 20, 2, random);
    Request request{.queries = {{.from = random.nodes(graph, 2)}}, .paths = true};
    const Grammar grammar = Grammar::parse(grammar_text(rules));
    const Answer answer = cfl(engine(), graph.graph(), grammar, request);
    const auto expected = rows_of(textbook_pairs(graph, rules, 2), request)[0];
    ASSERT_EQ(answer.paths.size(), expected.size());
    request.sources = graph.all_nodes();
    const Answer among_all = cfl(engine(), graph.graph(), grammar, request);
    for (std::size_t row = 0; row < answer.paths.size(); ++row) {
      const Witness& witness = answer.paths[row];
      EXPECT_EQ(witness.edges, among_all.paths.at(among_all.offsets[graph.node_count] + row).edges);
      EXPECT_NE(std::ranges::count(request.queries[0].from, witness.nodes.front()), 0);
      EXPECT_EQ(witness.nodes.back(), answer.nodes[row]);
      const TestGraph line = line_of(witness, graph);
      EXPECT_TRUE(textbook_pairs(line, rules, 2).contains({0, line.node_count - 1}));
      edges += witness.edges.size();
      fewest_edges += expected.at(answer.nodes[row]);
    }
  }
  EXPECT_GT(fewest_edges, 1000U);
  EXPECT_LT(edges, fewest_edges * 5 / 4);
}

}  // namespace
}  // namespace kleene::test
