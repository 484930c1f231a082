#include "graph/graph_data.hpp"
#include "support/files.hpp"

namespace kleene::test {
namespace {

using Formats = FileTest;

std::string matrix(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n% a comment\n" + body;
}

TEST_F(Formats, MatrixMarketEntriesRunFromRowToColumn) {
  const std::string body = "3 3 3\n2 1 4\n\n 3  2 0\r\n3 3 1";
  EXPECT_EQ(edges("g.mtx", matrix("coordinate integer general", body)), "2>1:4 3>2:0 3>3:1");
  EXPECT_EQ(edges("g.mtx", matrix("Coordinate REAL symmetric", body)),
            "1>2:4 2>1:4 2>3:0 3>2:0 3>3:1");
  EXPECT_EQ(edges("g.mtx", matrix("coordinate integer skew-symmetric", "2 2 1\n2 1 4\n")),
            "1>2:-4 2>1:4");
  EXPECT_EQ(edges("named.txt", matrix("coordinate pattern general", "2 2 1\n2 1\n")), "2>1");
  EXPECT_EQ(ids_of(read_graph(write("g.mtx", matrix("coordinate pattern general", "3 3 0\n")))),
            "1 2 3");
  EXPECT_EQ(read_graph(write("g.mtx", matrix("coordinate real general", body))).weight_kind(),
            WeightKind::real);
}

TEST_F(Formats, MatrixMarketArraysRunDownColumnsAndSkipZeros) {
  const Graph graph =
      read_graph(write("g.mtx", matrix("array real general", "2 2\n0\n1.5\n2\n0.0\n")));
  EXPECT_EQ(edges_of(graph), "2>1:1.5 1>2:2");
  EXPECT_EQ(graph.data()->input_row(0), 2);
  EXPECT_EQ(edges("g.mtx", matrix("array integer symmetric", "2 2\n1 2 3\n")),
            "1>1:1 1>2:2 2>1:2 2>2:3");
  EXPECT_EQ(edges("g.mtx", matrix("array integer skew-symmetric", "3 3\n0\n0\n7\n")),
            "2>3:-7 3>2:7");
}

TEST_F(Formats, MatrixMarketFaultsAreNamed) {
  const auto refused = [&](const std::string& kind, const std::string& body) {
    return refusal("g.mtx", matrix(kind, body));
  };
  const std::string pattern = "coordinate pattern general";
  EXPECT_THAT(refused(pattern, "2 2 1\n0 1\n"), HasSubstr("g.mtx:4: there is no node 0"));
  EXPECT_THAT(refused(pattern, "2 2 1\n1 3\n"), HasSubstr("g.mtx:4: there is no node 3"));
  EXPECT_THAT(refused(pattern, "2 2 1\n1 2 3\n"), HasSubstr("expected the end of the line"));
  EXPECT_THAT(refused(pattern, "2 2 999999999999999\n1 2\n"), HasSubstr("cut off"));
  EXPECT_THAT(refused(pattern, "2 2 1\n1 2\n2 1\n"),
              HasSubstr("promises 1 entries, but the file has 2"));
  EXPECT_THAT(refused(pattern, "2 3 0\n"), HasSubstr("rectangular"));
  EXPECT_THAT(refused(pattern, "1000000000000 1000000000000 1\n"),
              HasSubstr("g.mtx:3: 1000000000000 nodes are more than the limit"));
  EXPECT_THAT(refused("coordinate complex general", "1 1 0\n"), HasSubstr("complex"));
  EXPECT_THAT(refused("coordinate real general", "2 2 1\n1 2\n"), HasSubstr("expected a weight"));
  EXPECT_THAT(refused("array real general", "2 2\n1\n"), HasSubstr("cut off"));
  EXPECT_THAT(refusal("g.mtx", "2 2 1\n1 2 3\n"), HasSubstr("banner is missing"));
  EXPECT_THAT(refusal("g.mtx", ""), HasSubstr("banner is missing"));
  const Graph skew =
      read_graph(write("g.mtx", matrix("coordinate real skew-symmetric", "2 2 1\n2 1 inf\n")));
  EXPECT_THAT(skew.info().weight_fault, HasSubstr("g.mtx:4: "));
}

TEST_F(Formats, TheProblemLineTellsDimacsFromPace) {
  EXPECT_EQ(edges("g.gr", "c roads\np sp 3 2\nc arcs\na 1 2 7\na 3 1 -2\n"), "1>2:7 3>1:-2");
  EXPECT_EQ(edges("g.gr", "p tw 3 1\n3 1\n"), "1>3 3>1");
  EXPECT_EQ(edges("g.col", "c colouring\np edge 2 1\ne 1 2\n"), "1>2 2>1");
  EXPECT_EQ(edges("g.txt", "c d\np q\n"), "c>d p>q");
  EXPECT_THAT(refusal("g.gr", "p sp 3 2\na 1 2 7\n"), HasSubstr("cut off"));
  EXPECT_THAT(refusal("g.gr", "p sp 3 1\n1 2 7\n"),
              HasSubstr("g.gr:2: expected a line that starts with \"a\""));
  EXPECT_THAT(refusal("g.gr", "a 1 2 7\n"), HasSubstr("problem line"));
  EXPECT_THAT(refusal("g.gr", "p sp 1000000000000 0\n"), HasSubstr("limit"));
}

TEST_F(Formats, MetisLinesAreNodes) {
  EXPECT_EQ(edges("g.graph", "% c\n3 1\n3\n\n% c\n1\n\n"), "1>3 3>1");
  EXPECT_EQ(edges("g.graph", "2 1 1\n2 9\n1 9\n"), "1>2:9 2>1:9");
  EXPECT_EQ(edges("g.graph", "2 1 111 2\n5 6 7 2 9\n5 6 7 1 9\n"), "1>2:9 2>1:9");
  EXPECT_EQ(edges("g.txt", "2 1\n2\n\n", {.format = InputFormat::metis}), "1>2");
  EXPECT_EQ(ids_of(read_graph(write("g.graph", "3 1\n2\n1"))), "1 2 3");
  EXPECT_THAT(refusal("g.graph", "3 2\n2 3\n"), HasSubstr("promises 3 nodes, but the file has 1"));
  EXPECT_THAT(refusal("g.graph", "2 3\n2\n1\n"), HasSubstr("promises 6 neighbours"));
  EXPECT_THAT(refusal("g.graph", "2 1\n2\n\n% c\n1\n"),
              HasSubstr("g.graph:5: the header promises 2 nodes"));
  EXPECT_THAT(refusal("g.graph", "1000000000000 0\n"), HasSubstr("limit"));
}

TEST_F(Formats, GraphalyticsTakesItsNodesAndDirectionFromItsOtherFiles) {
  EXPECT_THAT(refusal("g.e", "5 2 0.5\n"), HasSubstr("g.v, is missing"));
  write("g.v", "5\n2\n10\n");
  EXPECT_EQ(ids_of(read_graph(path("g.e"))), "2 5 10");
  EXPECT_EQ(edges("g.e", "5 2 0.5\n"), "5>2:0.5");
  write("g.properties", "# c\ngraph.g.meta.edges = 1\ngraph.g.directed = false\n");
  EXPECT_EQ(edges("g.e", "5 2 0.5\n"), "2>5:0.5 5>2:0.5");
  EXPECT_THAT(refusal("g.e", "5 2\n2 7\n"), HasSubstr("g.e:2: the node \"7\" is not in"));
  EXPECT_THAT(refusal("g.e", ""), HasSubstr("promises 1 edges"));
}

TEST_F(Formats, RawArraysAreValidated) {
  const auto refused = [&] { return error_of([&] { read_graph(path("")); }); };
  EXPECT_THAT(refused(), HasSubstr("must hold offsets.u32"));
  write("offsets.u32", raw<u32>({0, 2, 2, 3}));
  write("targets.u32", raw<u32>({1, 2, 0}));
  EXPECT_EQ(edges_of(read_graph(path(""))), "0>1 0>2 2>0");
  write("weights.u32", raw<u32>({7, 8, 9}));
  EXPECT_EQ(edges_of(read_graph(path(""))), "0>1:7 0>2:8 2>0:9");
  write("weights.u32", raw<u32>({7, 8}));
  EXPECT_THAT(refused(), HasSubstr("weights: expected 3 values"));
  write("targets.u32", raw<u32>({1, 3, 0}));
  EXPECT_THAT(refused(), HasSubstr("item 1 is 3"));
  write("targets.u32", "12345");
  EXPECT_THAT(refused(), HasSubstr("cut off"));
}

}  // namespace
}  // namespace kleene::test
