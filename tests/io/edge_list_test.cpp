#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <random>
#include <ranges>
#include <set>

#include "graph/graph_data.hpp"
#include "support/files.hpp"

namespace kleene::test {
namespace {

using EdgeList = FileTest;

TEST_F(EdgeList, EverySpellingGivesTheSameGraph) {
  for (const char* text : {
           "1 2 5\n2 3 7\n",
           "1\t2\t5\n2\t3\t7",
           "1,2,5\r\n2,3,7\r\n",
           "1;2;5\r2;3;7\r",
           "1,2,5\r\r\n2,3,7\r\r\n",
           "\357\273\2771, 2, 5\n2, 3, +7\n",
           "  1   2\t5  \n\n\n2\t\t3 7\n",
           "src\tdst\tweight\tnote\n1\t2\t5\tx\n\t# indented\n2\t3\t7\n",
           "1\t2 5\n2\t3 7\n",
           "# a \"comment\n% another\n1 2 5\n  # inside\n2 3 7\n",
           "\"1\",\"2\",\"5\"\n\"2\" , \"3\",7\n",
           "1,2,5,,\n,,,,\n2,3,7,,\n",
           "Weight,TO,From\n5,2,1\n7,3,2\n",
           "Road network\nExported,2024\n\nsource,target,Length (m)\n1,2,5\n2,3,7\n",
           "sep=,\r\n1,2,5\r\n2,3,7\r\n",
           "# source,target,weight\n1,2,5\n2,3,7\n",
           ":START_ID(Town),:END_ID(Town),cost\n1,2,5\n2,3,7\n",
           "sep=;\nsrc;dst;cost\n1;2;5\n2;3;7\n",
           "All roads from here to there\nsrc dst weight\n1 2 5\n2 3 7\n",
           ",caller,callee,weight\n0,1,2,5\n1,2,3,7\n",
           "FromNodeId\tToNodeId\tweight\n1\t2\t5\n2\t3\t7\n",
           "src,dst,weight\n1,2,5\n\xef\xbb\xbfsrc,dst,weight\n2,3,7\n",
       }) {
    EXPECT_EQ(edges("g.csv", text), "1>2:5 2>3:7") << text;
  }
}

TEST_F(EdgeList, ReadsGzipUtf16AndStandardInput) {
  EXPECT_EQ(edges("g.txt.gz", gzipped("a b\n") + gzipped("b c\n")), "a>b b>c");
  EXPECT_EQ(edges("g.txt", raw<char16_t>({0xfeff, u'é', ' ', 'b', '\r', '\n'})), "é>b");
  EXPECT_EQ(edges("g.txt", raw<char16_t>({0xfffe, 0x6100, 0x2000, 0x6200})), "a>b");

  // Seven units a line, so that reads end within pairs of surrogates too.
  std::u16string wide = u"\ufeff";
  for (int line = 0; line < 200'000; ++line) wide += u"😀 語😀\n";
  const std::string bytes(reinterpret_cast<const char*>(wide.data()), 2 * wide.size());
  const Graph graph = read_graph(write("g.txt", bytes));
  EXPECT_EQ(ids_of(graph), "😀 語😀");
  EXPECT_EQ(graph.edge_count(), 200'000);
  EXPECT_THAT(refusal("g.txt", bytes.substr(0, bytes.size() - 4)), HasSubstr("cut off"));

  const int earlier = dup(STDIN_FILENO);
  const int file = open(write("piped", gzipped("x y\n")).c_str(), O_RDONLY);
  dup2(file, STDIN_FILENO);
  EXPECT_EQ(edges_of(read_graph("-")), "x>y");
  dup2(earlier, STDIN_FILENO);
  close(earlier);
  close(file);
}

TEST_F(EdgeList, IdsAreTextInOrderOfAppearance) {
  const Graph graph =
      read_graph(write("g.txt", "9 7\n007 -0\n+7 7.0\n-3 \xe9\n99999999999999999999 9\n"));
  EXPECT_EQ(ids_of(graph), "9 7 007 -0 +7 7.0 -3 \xe9 99999999999999999999");
  EXPECT_EQ(graph.node("007"), 2);
  EXPECT_EQ(edges("g.txt", "1234567890123456789 123456789012345678\n12345678 -5\n"),
            "1234567890123456789>123456789012345678 12345678>-5");
  EXPECT_EQ(edges("g.csv", "src,dst\n\"a,\"\"b\"\"\",\"c\nd\"\nNew York,5\" disk\n\"#x\",y\n"),
            "a,\"b\">c\nd New York>5\" disk #x>y");
  EXPECT_EQ(edges("g.tsv", "\"Big\" Al\tf(a, b)\n"), "\"Big\" Al>f(a, b)");
}

TEST_F(EdgeList, PunctuationWithinIdsIsNoSeparator) {
  EXPECT_EQ(edges("g.txt", "f(a,b) g()\ng() h[c,d]\n"), "f(a,b)>g() g()>h[c,d]");
  EXPECT_EQ(edges("g.txt", "LA;,LB;\nLB;,LC;\n"), "LA;>LB; LB;>LC;");
  EXPECT_EQ(edges("g.txt", "f(LA;)V,g()V\n"), "f(LA;)V>g()V");
  EXPECT_THAT(refusal("g.txt", "a b {'weight': 3, 'c': 4}\n"), HasSubstr("--columns"));
  EXPECT_EQ(edges("g.txt", "f (a),g [b\n"), "f (a)>g [b");
  EXPECT_EQ(edges("g.txt", "1;2;,5\n"), "1>2:0.5");
}

TEST_F(EdgeList, BlocksEndBetweenRowsWhateverTheQuotes) {
  const std::vector<std::pair<std::string, std::string>> fields{
      {"\"a\"", "a"},     {"5\"", "5\""},   {"\"\"\"\"", "\""},     {"\"b,\n\"\"\n\"", "b,\n\"\n"},
      {"\"\nc\"", "\nc"}, {"\"d,\"", "d,"}, {" \"e\nf\" ", "e\nf"}, {"g\"\"", "g\"\""}};
  std::mt19937 random(3);
  std::string text = "src,dst\n";
  std::string expected;
  for (int row = 0; row < 30'000; ++row) {
    const auto& [source, source_id] = fields[random() % fields.size()];
    const auto& [target, target_id] = fields[random() % fields.size()];
    text += source + "," + target + std::string(random() % 800, ' ') + "\n";
    expected += (row == 0 ? "" : " ") + source_id + ">" + target_id;
  }
  EXPECT_TRUE(edges("g.csv", text) == expected);
}

TEST_F(EdgeList, FilesWithoutEdgesAreEmptyGraphs) {
  for (const char* text : {"", "\n\n", "# nothing", "src,dst\n"}) {
    EXPECT_EQ(read_graph(write("g.csv", text)).node_count(), 0) << text;
  }
}

TEST_F(EdgeList, LabelsAndIndicesNeedNoHeader) {
  const Graph graph = read_graph(write("g.g", "0 1 a\n1 2 f_i 4\n0 2 a\n"));
  EXPECT_EQ(edges_of(graph), "0-a>1 1-f_i>2 0-a>2");
  EXPECT_EQ(attribute_of(graph, "index"), "- 4 -");
  EXPECT_EQ(attribute_of(read_graph(write("g.g", "0 1 a\n")), "index"), "absent");
  EXPECT_THAT(refusal("g.g", "0 1 a\n1 2 is a\n"), HasSubstr("g.g:2: expected an integer index"));
}

TEST_F(EdgeList, OtherColumnsAreTypedAttributes) {
  const Graph graph = read_graph(write(
      "g.csv",
      "to,Departs,from,type,p,note,Index\nb,7,a,bus,1,x,3\na,,b,tram,0.5\nc,-9,a,bus,,12,\n"));
  EXPECT_EQ(edges_of(graph), "a-bus>b b-tram>a a-bus>c");
  EXPECT_EQ(attribute_of(graph, "Departs"), "7 - -9");
  EXPECT_EQ(attribute_of(graph, "p"), "1.0 0.5 -");
  EXPECT_EQ(attribute_of(graph, "note"), "'x' '' '12'");
  EXPECT_EQ(attribute_of(graph, "index"), "3 - -");
}

TEST_F(EdgeList, AColumnThatTurnsToWordsKeepsItsNumbersAsWritten) {
  std::string text = "src,dst,note\n";
  std::string expected;
  for (int row = 0; row < 3000; ++row) {
    const char* const note = row % 5 == 0 ? "" : (row < 1000 ? "07" : "word");
    text += fmt::format("a,b,{:1000}\n", note);
    expected += fmt::format("{}'{}'", row == 0 ? "" : " ", note);
  }
  EXPECT_TRUE(attribute_of(read_graph(write("g.csv", text)), "note") == expected);
}

TEST_F(EdgeList, AmbiguousRowsNameTheOptionThatSettlesThem) {
  EXPECT_THAT(
      refusal("g.csv", "alice,bob\nbob,eve\n"),
      HasSubstr(
          "g.csv:1: \"alice,bob\" could be a header or an edge: give --header or --no-header"));
  EXPECT_THAT(refusal("g.txt", "u v\n1 2\n"), HasSubstr("--header"));
  EXPECT_THAT(refusal("g.txt", "a b\nfrom to\nc d\n"), HasSubstr("--no-header"));
  for (const char* text :
       {"1 knows 2\n", "a b 1\n", "0 1 2 3.5\n", "1 2 5kg\n", "1 2 n/a\n2 3 4\n",
        "src dst from to\n", "src,dst\n1,2.0\n2,3.0\n", "# weight,source,target\n5,1,2\n"}) {
    EXPECT_THAT(refusal("g.txt", text), HasSubstr("--columns")) << text;
  }

  EXPECT_EQ(edges("g.txt", "alice bob\nbob eve\n"), "alice>bob bob>eve");
  EXPECT_EQ(edges("g.csv", "alice,bob\nbob,eve\n", {.header = false}), "alice>bob bob>eve");
  EXPECT_EQ(edges("g.csv", "alice,bob\nbob,eve\n", {.header = true}), "bob>eve");
  EXPECT_EQ(edges("g.txt", "u v w\n1 2 3\n", {.header = true}), "1>2:3");
  EXPECT_EQ(edges("g.csv", "cost,a,b\n3,x,y\n", {.header = true}), "x>y:3");
  EXPECT_EQ(edges("g.txt", "a b\nfrom to\n", {.header = false}), "a>b from>to");
  EXPECT_EQ(edges("g.txt", "0 1 2 3.5\n", {.columns = {"_", "src", "dst", "weight"}}), "1>2:3.5");
  EXPECT_EQ(edges("g.csv", "a,knows,b\nb,knows,c\n", {.columns = {"src", "label", "dst"}}),
            "a-knows>b b-knows>c");
  EXPECT_EQ(edges("g.csv", "src,dst\na,b\n", {.columns = {"dst", "src"}}), "b>a");
  EXPECT_THAT(refusal("g.txt", "p q w\na b 1\n", {.columns = {"src", "dst", "weight"}}),
              HasSubstr("--header"));
  EXPECT_THAT(refusal("g.txt", "1 2\n", {.columns = {"src", "weight"}}),
              HasSubstr("one source and one target"));
}

TEST_F(EdgeList, MalformedRowsGiveTheirLine) {
  EXPECT_THAT(refusal("g.txt", "# c\n1 2\n\n3\n"),
              HasSubstr("g.txt:4: expected 2 columns, found 1"));
  EXPECT_THAT(refusal("g.csv", "#N/A,1\n1,2\n"),
              HasSubstr("g.csv:1: the row starts with a spreadsheet error"));
  EXPECT_THAT(refusal("g.txt", "1 2\n3 4 5\n"), HasSubstr("g.txt:2: expected 2 columns, found 3"));
  EXPECT_THAT(refusal("g.txt", "1 2 3\n3 4 x\n"), HasSubstr("g.txt:2: expected a number"));
  EXPECT_THAT(refusal("g.csv", "src,dst,weight\na,b,1\nb,c"),
              HasSubstr("g.csv:3: expected 3 columns"));
  EXPECT_THAT(refusal("g.csv", "src,dst\n\"a\nb\",c\n,d\n"),
              HasSubstr("g.csv:4: \",d\" has no source"));
  EXPECT_THAT(refusal("g.csv", "src,dst\na,\"b\nc,d\n"), HasSubstr("g.csv:2: a quote is opened"));
  EXPECT_THAT(refusal("g.csv", "src,dst\na,b\nsrc,dst\n"),
              HasSubstr("g.csv:3: \"src,dst\" repeats the header"));
  EXPECT_THAT(refusal("g.txt", "1 2\n\x1b[2J\n"), testing::Not(HasSubstr("\x1b")));
}

TEST_F(EdgeList, WhatIsNotTextIsNamed) {
  EXPECT_THAT(refusal("g.txt", "version https://git-lfs.github.com/spec/v1\nsize 9\n"),
              HasSubstr("LFS pointer"));
  EXPECT_THAT(refusal("g.txt", "<!DOCTYPE html>\n"), HasSubstr("web page"));
  const std::string packed = gzipped("1 2\n3 4\n");
  for (std::size_t size = 2; size < packed.size(); ++size) {
    EXPECT_THAT(refusal("g.gz", packed.substr(0, size)), HasSubstr("cut off")) << size;
  }
  EXPECT_THAT(refusal("g.xlsx", "PK\3\4..."), HasSubstr("save it as CSV"));
  EXPECT_THAT(refusal("g.txt", raw<char16_t>({'a', ' ', 'b'})), HasSubstr("NUL"));
  EXPECT_THAT(refusal("g.txt", "1 2\n" + std::string(40 << 20, 'x')),
              HasSubstr("g.txt:2: a line is longer than the limit"));
  EXPECT_THAT(error_of([&] { read_graph(path("absent.txt")); }),
              HasSubstr("absent.txt: No such file"));
}

TEST_F(EdgeList, WeightsTakeTheNarrowestExactType) {
  const auto type = [&](const std::string& weight) {
    return read_graph(write("g.txt", "0 1 1\n1 2 " + weight)).data()->edges.weights.index();
  };
  EXPECT_EQ(type("255"), Weights(Array<const u8>()).index());
  EXPECT_EQ(type("256"), Weights(Array<const u32>()).index());
  EXPECT_EQ(type("4294967296"), Weights(Array<const i64>()).index());
  EXPECT_EQ(type("-1"), Weights(Array<const i64>()).index());
  EXPECT_EQ(type("2.0"), Weights(Array<const double>()).index());
  EXPECT_EQ(edges("g.txt", "0 1 4611686018427387903\n"), "0>1:4611686018427387903");
  EXPECT_EQ(edges("g.txt", "0 1 .5\n0 1 1e-999\n0 1 Infinity\n"), "0>1:0.5 0>1:0 0>1:inf");
  EXPECT_EQ(edges("g.csv", "src;dst;weight\na;b;1,5\nb;c;1,234\n"), "a>b:1.5 b>c:1.234");
}

TEST_F(EdgeList, BadWeightsAreRefusedOnlyWhereUsed) {
  const auto fault = [&](const std::string& rows) {
    const Graph graph = read_graph(write("g.csv", "src;dst;weight\na;b;1\n" + rows));
    return error_of([&] { graph.data()->require_sound_weights(); });
  };
  for (const char* weight : {"nan", "n/a", "", "-inf", "1e300", "1e999", "4611686018427387904",
                             "99999999999999999999", "1.234", "1.234,5"}) {
    EXPECT_THAT(fault(fmt::format("b;c;{}\nc;d;nan\n", weight)),
                HasSubstr(fmt::format("g.csv:3: the weight \"{}\"", weight)));
  }
  EXPECT_EQ(fault("b;c;99999999999999999999\nc;d;0,5\n"), "accepted");
  EXPECT_EQ(fault("b;c;1.234\nc;d;0.5\n"), "accepted");
  EXPECT_THAT(read_graph(write("g.csv", "src,dst,cost,length\na,b,1,2\n")).info().weight_fault,
              HasSubstr("could both be the weight"));
}

TEST_F(EdgeList, ManyBlocksGiveOneGraphOnAnyNumberOfThreads) {
  std::mt19937 random(1);
  std::string text = "src,dst,weight\n";
  std::string expected;
  constexpr int rows = 90'000;
  for (int row = 0; row < rows; ++row) {
    // Ids turn from dense to sparse to quoted text, and weights widen, part of the way through.
    const auto number = random() % 20'000 * (row > rows / 4 ? 1'000'003 : 1);
    const bool quoted = row > rows / 2 && row % 3 == 0;
    const std::string source = quoted ? fmt::format("line\n#{},", number) : std::to_string(number);
    const std::string weight = row == rows - 9 ? "0.5" : std::to_string(row / 200);
    text += fmt::format("{0}{1}{0},{2},{3}\n", quoted ? "\"" : "", source, row % 977, weight);
    if (row % 1001 == 0) text += "# a comment, \"with a quote\n";
    expected += fmt::format("{}{}>{}:{}", row == 0 ? "" : " ", source, row % 977, weight);
  }
  const Graph serial = read_graph(write("g.csv", text), {.threads = 1});
  const Graph parallel = read_graph(write("g.csv.gz", gzipped(text)), {.threads = 5});
  EXPECT_TRUE(edges_of(serial) == expected);
  EXPECT_TRUE(edges_of(parallel) == expected);
  EXPECT_TRUE(ids_of(serial) == ids_of(parallel));
}

TEST_F(EdgeList, TextIdsThatRepeatKeepTheirOrderOfAppearance) {
  std::mt19937 random(2);
  std::string text = "src,dst\n";
  std::string expected;
  std::string order;
  std::set<std::string> seen;
  for (unsigned row = 0; row < 120'000; ++row) {
    // New ids keep coming, of every length up to 40, and differ only at their end.
    std::array<std::string, 2> ends;
    for (std::string& id : ends) {
      const auto number = random() % (500 + row / 20);
      id = std::string(1 + number % 37, 'n') + std::to_string(number);
      if (seen.insert(id).second) order += (order.empty() ? "" : " ") + id;
    }
    text += fmt::format("{},{}\n", ends[0], ends[1]);
    expected += fmt::format("{}{}>{}", row == 0 ? "" : " ", ends[0], ends[1]);
  }
  const Graph graph = read_graph(write("g.csv", text), {.threads = 3});
  EXPECT_TRUE(edges_of(graph) == expected);
  EXPECT_TRUE(ids_of(graph) == order);

  std::ranges::replace(order, ' ', '\n');
  const std::vector<NodeId> listed = read_nodes(write("ids.txt", order), graph);
  EXPECT_TRUE(std::ranges::equal(listed, std::views::iota(NodeId{0}, graph.node_count())));
}

TEST_F(EdgeList, TheFirstOfSeveralFaultsIsReported) {
  std::string text;
  for (int line = 1; line <= 400'000; ++line) text += line % 150'000 == 0 ? "oops\n" : "123 456\n";
  EXPECT_THAT(refusal("g.txt", text, {.threads = 6}), HasSubstr("g.txt:150000: "));
}

}  // namespace
}  // namespace kleene::test
