#include "graph/builder.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "graph/name_table.hpp"
#include "support/files.hpp"

namespace kleene::test {
namespace {

TEST(Builder, SortsStablyOnAnyNumberOfThreads) {
  std::mt19937 random(1);
  for (const NodeId nodes : {1U, 255U, 256U, 257U, 300'000U}) {
    std::vector<NodeId> sources(20'000);
    std::vector<NodeId> targets(sources.size());
    for (NodeId& source : sources) source = random() % 2 == 0 ? nodes - 1 : random() % nodes;
    for (NodeId& target : targets) target = random() % nodes;
    std::vector<EdgeIndex> rows(sources.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](EdgeIndex row) { return sources[row]; });

    for (const unsigned threads : {1, 3}) {
      EdgeTable table;
      table.ids = Names(nodes, Names::Numbered{0});
      table.sources = {sources, nullptr};
      table.targets = {targets, nullptr};
      const auto graph = build_graph(table, threads).data();
      ASSERT_EQ(graph->edges.offsets.back(), rows.size());
      ASSERT_TRUE(std::ranges::is_sorted(graph->edges.offsets));
      for (EdgeIndex arc = 0; arc < rows.size(); ++arc) {
        ASSERT_EQ(graph->input_row(arc), rows[arc]);
        ASSERT_EQ(graph->edges.neighbours[arc], targets[rows[arc]]);
        ASSERT_LE(graph->edges.offsets[sources[rows[arc]]], arc);
        ASSERT_GT(graph->edges.offsets[sources[rows[arc]] + 1], arc);
      }
    }
  }
}

TEST(Builder, ColumnsFollowTheirEdges) {
  const std::vector<NodeId> sources{2, 0, 2};
  const std::vector<NodeId> targets{0, 1, 2};
  const std::vector<std::int64_t> weights{5, -6, 7};
  const std::vector<LabelId> labels{1, 0, 1};
  const std::vector<std::string> label_names{"x", "y"};
  const std::vector<std::string> ids{"a", "007", "7"};
  const std::vector<Column> columns{{"p", std::vector{0.5, 1.5, 2.5}},
                                    {"note", std::vector<std::string>{"u", "v", "u"}}};
  const Graph graph = Graph::from_edges(
      {3, sources, targets, std::span(weights), labels, label_names, ids, columns});
  EXPECT_EQ(edges_of(graph), "7-y>a:5 a-x>007:-6 7-y>7:7");
  EXPECT_EQ(attribute_of(graph, "p"), "0.5 1.5 2.5");
  EXPECT_EQ(attribute_of(graph, "note"), "'u' 'v' 'u'");

  const GraphInfo info = graph.info();
  EXPECT_EQ(info.min_weight, Number(std::int64_t{-6}));
  EXPECT_EQ(info.labels.at(1).edges, 2);
  EXPECT_EQ(info.attributes.at(1).type, ColumnType::text);
  EXPECT_THAT(error_of([&] { graph.node("07"); }), HasSubstr("unknown node \"07\""));
  EXPECT_THAT(error_of([&] { graph.label("z"); }), HasSubstr("the graph has \"x\", \"y\""));
}

TEST(Builder, RefusesArraysThatMakeNoGraph) {
  const std::vector<NodeId> two{0, 1};
  const std::vector<NodeId> one{0};
  const std::vector<std::string> same{"a", "a"};
  const auto refused = [](const EdgeColumns& columns) {
    return error_of([&] { Graph::from_edges(columns); });
  };
  EXPECT_THAT(refused({2, two, one}), HasSubstr("targets: expected 2 values"));
  EXPECT_THAT(refused({1, two, two}), HasSubstr("item 1 is 1"));
  EXPECT_THAT(refused({.node_count = 2, .ids = same}), HasSubstr("the id \"a\" is given twice"));
  EXPECT_THAT(refused({.node_count = 2, .sources = two, .targets = two, .labels = two}),
              HasSubstr("labels must be less than 0"));
  EXPECT_THAT(refused({.node_count = max_node_count + 1}), HasSubstr("limit"));
  const std::vector<std::uint64_t> falling{0, 2, 1, 2};
  EXPECT_THAT(error_of([&] { Graph::from_csr({std::span(falling), two}); }), HasSubstr("item 2"));
  EXPECT_THAT(error_of([] { Graph::from_csr({}); }), HasSubstr("offsets"));
}

TEST(Builder, UnsoundWeightsAreKeptAsAFault) {
  const std::vector<NodeId> ends{0, 0, 0};
  const std::vector<double> weights{2, std::nan(""), HUGE_VAL};
  const Graph graph = Graph::from_edges({1, ends, ends, std::span(weights)});
  EXPECT_EQ(edges_of(graph), "0>0:2 0>0:0 0>0:inf");
  EXPECT_THAT(graph.info().weight_fault, HasSubstr("edge 1"));
  EXPECT_EQ(graph.info().max_weight, Number(2.0));
}

TEST(Builder, CsrArraysAreSharedOnlyIfOwned) {
  const std::vector<std::uint64_t> offsets{0, 1, 2};
  const auto targets = std::make_shared<std::vector<NodeId>>(std::vector<NodeId>{1, 0});
  const Graph shared = Graph::from_csr({std::span(offsets), *targets, {}, targets});
  const Graph copied = Graph::from_csr({std::span(offsets), *targets});
  EXPECT_EQ(shared.data()->edges.neighbours.data(), targets->data());
  EXPECT_NE(copied.data()->edges.neighbours.data(), targets->data());
  EXPECT_EQ(edges_of(copied), "0>1 1>0");
}

TEST(NameTable, NumbersLikeAMap) {
  std::mt19937_64 random(2);
  const std::vector<std::function<std::string(int)>> kinds{
      [&](int) { return std::to_string(random() % 600'000); },
      [&](int) { return std::to_string(static_cast<i64>(random() % 30'000 * 0x9e3779b97f4a7c15)); },
      [&](int i) {
        return (i > 30'000 && i % 2 == 0 ? "0" : "") + std::to_string(random() % 50'000);
      },
      // Every size up to 30, with texts that differ in one byte, a NUL among them.
      [&](int) {
        std::string text(random() % 31, '1');
        if (!text.empty()) text[random() % text.size()] = static_cast<char>(random());
        return text;
      },
  };
  for (const auto& make : kinds) {
    std::vector<std::string> texts(70'000);
    for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = make(static_cast<int>(i));
    const auto [numbers, names] = as_text_values(texts, texts.size(), 3);
    std::map<std::string, u32> expected;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      ASSERT_EQ(numbers[i], expected.emplace(texts[i], expected.size()).first->second);
      ASSERT_EQ(names[numbers[i]], texts[i]);
      ASSERT_EQ(names.find(texts[i]), numbers[i]);
    }
    // A fresh copy has no index yet, and finds a few names without one.
    const std::vector<std::string_view> few{texts[9], "600001", texts.back(), texts[9]};
    EXPECT_THAT(Names(names.size(), names.storage()).find_all(few),
                testing::ElementsAre(numbers[9], Names::absent, numbers.back(), numbers[9]));
    EXPECT_TRUE(std::ranges::equal(
        names.find_all(std::vector<std::string_view>(texts.begin(), texts.end())), numbers));
    EXPECT_EQ(names.size(), expected.size());
    EXPECT_FALSE(names.find("600001"));
  }
}

TEST(NameTable, IntegersAreThoseThatPrintTheSame) {
  for (const char* text :
       {"0", "-7", "12345678", "123456789", "9223372036854775807", "-9223372036854775808"}) {
    EXPECT_EQ(canonical_integer(text), std::stol(text));
  }
  for (const char* text : {"", "-", "-0", "007", "+7", "1/", "1234567:9", "9223372036854775808",
                           "18446744073709551617"}) {
    EXPECT_FALSE(canonical_integer(text)) << text;
  }
}

}  // namespace
}  // namespace kleene::test
