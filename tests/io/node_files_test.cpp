#include <cmath>
#include <limits>

#include "support/files.hpp"

namespace kleene::test {
namespace {

using testing::ElementsAre;

class NodeFiles : public FileTest {
 protected:
  /// Nodes 0 to 3 are "a", "New York", "7" and "#x,y".
  Graph graph() const {
    return read_graph(write("g.csv", "src,dst,label\na,New York,road\n7,\"#x,y\",rail\n"));
  }
  std::vector<NodeId> nodes(const std::string& text) const {
    return read_nodes(write("f.txt", text), graph());
  }
  std::vector<Query> queries(const std::string& text) const {
    return read_queries(write("q.jsonl", text), graph());
  }
  std::vector<FactNodes> facts(const std::string& text) const {
    return read_facts(write("f.txt", text), graph());
  }
  std::vector<Column> columns(const std::string& text) const {
    return read_node_columns(write("n.csv", text), graph());
  }
};

TEST_F(NodeFiles, ListsKeepOrderAndRepeats) {
  for (const char* text :
       {"7\nNew York\n7\n#x,y", "\xef\xbb\xbf# seeds\r\n 7 \r\n\r\nNew York\r\n7\r\n#x,y\r\n",
        "Node,,\n\"7\",,\n,,\nNew York,,\n7;\n\"#x,y\"\n",
        "sep=,\nSeeds for May\n\nid\n7\nNew York\n7\n#x,y\n",
        "Seeds;\nname;Node\nx;7\n;New York\ny;7\nz;#x,y\n",
        "query\tnode\na\t7\na\tNew York\nb\t7\nb\t#x,y\n"}) {
    EXPECT_THAT(nodes(text), ElementsAre(2, 1, 2, 3)) << text;
  }
  EXPECT_THAT(read_nodes(write("sources.u32", raw<std::uint32_t>({7})), graph()), ElementsAre(2));
  EXPECT_THAT(error_of([&] { nodes("a\n\n007\n"); }), HasSubstr("f.txt:3: unknown node \"007\""));
  EXPECT_THAT(error_of([&] { nodes("typo\na\n"); }), HasSubstr("f.txt:1: unknown node \"typo\""));
  EXPECT_THAT(error_of([&] { nodes("a,7\n"); }), HasSubstr("unknown node \"a,7\""));
}

TEST_F(NodeFiles, ALongListOfIntegersIsStillText) {
  const Graph numbered = read_graph(write("n.txt", "5 0\n"));
  const std::string list = "0\n5\n0\n5\n0\n5\n0\n5\n# and\n5\n";
  EXPECT_THAT(read_nodes(write("f.txt", list), numbered), ElementsAre(1, 0, 1, 0, 1, 0, 1, 0, 0));
  EXPECT_THAT(error_of([&] { read_nodes(write("f.txt", list + "00\n"), numbered); }),
              HasSubstr("f.txt:11: unknown node \"00\""));
}

TEST_F(NodeFiles, QueriesCarryTheirOwnRestrictions) {
  const auto read = queries(
      "{\"from\": \"a\", \"to\": null}\r\n\n# what if\n"
      R"({"name": "all", "from": ["a", 7], "to": [], "avoid": "New York", "labels": ["rail"], )"
      R"("cut": [["a", "New York"], [7, "#x,y", "rail"]], "limit": 2.5, "pattern": "road+"})"
      "\n{\"limit\": 9007199254740993}");
  ASSERT_EQ(read.size(), 3);
  EXPECT_EQ(read[0].name, "0");
  EXPECT_FALSE(read[0].restrictions.to);
  EXPECT_EQ(read[1].name, "all");
  EXPECT_THAT(read[1].from, ElementsAre(0, 2));
  const Restrictions& all = read[1].restrictions;
  EXPECT_TRUE(all.to && all.to->empty());
  EXPECT_THAT(*all.avoid, ElementsAre(1));
  EXPECT_THAT(*all.labels, ElementsAre(1));
  EXPECT_FALSE(all.cut->at(0).label);
  EXPECT_EQ(all.cut->at(1).dst, 3);
  EXPECT_EQ(all.cut->at(1).label, 1);
  EXPECT_EQ(all.limit, Number(2.5));
  EXPECT_EQ(all.pattern, "road+");
  EXPECT_EQ(read[2].name, "2");
  EXPECT_EQ(read[2].restrictions.limit, Number(std::int64_t{9007199254740993}));
}

TEST_F(NodeFiles, QueriesOfManyBlocksAreNamedByTheirPlace) {
  std::string text;
  for (int line = 0; line < 3000; ++line) text += "{}" + std::string(1000, ' ') + "\n# none\n";
  const auto read = queries(text);
  ASSERT_EQ(read.size(), 3000);
  for (std::size_t place = 0; place < read.size(); ++place)
    ASSERT_EQ(read[place].name, std::to_string(place));
}

TEST_F(NodeFiles, BadQueriesGiveTheirLine) {
  const auto refused = [&](const std::string& line) {
    return error_of([&] { queries("{}\n" + line); });
  };
  EXPECT_THAT(refused(R"({"from": "b"})"), HasSubstr("q.jsonl:2: unknown node \"b\""));
  EXPECT_THAT(refused(R"({"labels": "air"})"), HasSubstr("unknown label \"air\""));
  EXPECT_THAT(refused(R"({"form": "a"})"), HasSubstr("unknown key \"form\""));
  EXPECT_THAT(refused(R"({"to": "a", "to": 7})"), HasSubstr("given twice"));
  EXPECT_THAT(refused(R"({"from": 7.0})"), HasSubstr("strings or integers"));
  EXPECT_THAT(refused(R"({"cut": ["a", 7]})"), HasSubstr("a list of edges"));
  EXPECT_THAT(refused(R"({"limit": 1e999})"), HasSubstr("too large"));
  EXPECT_THAT(refused("{'from': 'a'}"), HasSubstr("not valid JSON"));
  EXPECT_THAT(refused(std::string(100'000, '[')), HasSubstr("nested"));
}

TEST_F(NodeFiles, FactsAreGatheredInOrderOfAppearance) {
  for (const char* text : {"y a\nx 7\ny 7\n", "\"y\"\t\"a\"\n\"x\"\t\"7\"\n\"y\"\t\"7\"\n",
                           "Taint\nNode;Fact;Note\r\na;y;z\r\n7;x\r\n7;y\r\n"}) {
    const auto read = facts(text);
    ASSERT_EQ(read.size(), 2) << text;
    EXPECT_EQ(read[0].fact, "y");
    EXPECT_THAT(read[0].nodes, ElementsAre(0, 2));
    EXPECT_THAT(read[1].nodes, ElementsAre(2));
  }
  EXPECT_THAT(error_of([&] { facts("x a\nx b\n"); }), HasSubstr("f.txt:2: unknown node \"b\""));
  EXPECT_THAT(error_of([&] { facts("x y a\n"); }), HasSubstr("two columns"));
}

TEST_F(NodeFiles, TablesGiveAValueForEachNode) {
  const auto read = columns("Cities\nsize;ID;tax;zone\n5;7;0,5;north\n6;a;;\n");
  ASSERT_EQ(read.size(), 3);
  constexpr auto missing = std::numeric_limits<std::int64_t>::min();
  EXPECT_EQ(read[0].name, "size");
  EXPECT_THAT(std::get<0>(read[0].values), ElementsAre(6, missing, 5, missing));
  EXPECT_TRUE(std::isnan(std::get<1>(read[1].values)[0]));
  EXPECT_EQ(std::get<1>(read[1].values)[2], 0.5);
  EXPECT_THAT(std::get<2>(read[2].values), ElementsAre("", "", "north", ""));
  EXPECT_EQ(columns("city,size\nNew York,8\n").at(0).name, "size");
  EXPECT_THAT(error_of([&] { columns("id,size\n,1\n"); }), HasSubstr("n.csv:2: \",1\" has no id"));
  EXPECT_THAT(error_of([&] { columns("a,1\n"); }), HasSubstr("expected a header"));
  EXPECT_THAT(error_of([&] { columns("id,size\na,1\na,2\n"); }),
              HasSubstr("n.csv:3: the node \"a\" has a row already"));
}

TEST_F(NodeFiles, TextComesBackAsUtf8) {
  EXPECT_EQ(read_text(write("t", "\xef\xbb\xbfrule\r\n")), "rule\r\n");
  EXPECT_EQ(read_text(write("t", raw<char16_t>({0xfeff, u'←'}))), "←");
  EXPECT_EQ(read_text(write("t", gzipped(std::string(300'000, 'x')))), std::string(300'000, 'x'));
}

}  // namespace
}  // namespace kleene::test
