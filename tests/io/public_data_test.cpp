// Other people's files, where KLEENE_TEST_DATA has them, against their published sizes.
#include <fstream>
#include <sstream>

#include "support/files.hpp"
#include "support/fixture.hpp"

namespace kleene::test {
namespace {

using Row = std::vector<std::string>;

class PublicData : public testing::Test {
 protected:
  void SetUp() override {
    if (!test_data("expected/graphs.tsv")) GTEST_SKIP() << "KLEENE_TEST_DATA is not set";
  }

  static Graph read(const std::string& file, const ReadOptions& options = {}) {
    return read_graph(*test_data(file), options);
  }
  static std::string size_of(const Graph& graph) {
    return std::to_string(graph.node_count()) + "/" + std::to_string(graph.edge_count());
  }
  static std::vector<Row> expected(const std::string& table) {
    std::vector<Row> rows;
    std::ifstream file(*test_data("expected/" + table));
    std::string line;
    std::getline(file, line);
    while (std::getline(file, line)) {
      std::istringstream cells(line);
      rows.emplace_back();
      for (std::string cell; std::getline(cells, cell, '\t');) rows.back().push_back(cell);
    }
    EXPECT_FALSE(rows.empty());
    return rows;
  }
};

TEST_F(PublicData, Graphs) {
  for (const Row& row : expected("graphs.tsv")) {
    const std::string& file = row[0];
    if (file.ends_with(".xz")) {
      EXPECT_THAT(error_of([&] { read(file); }), HasSubstr("xz -dc"));
    } else if (file.ends_with(".cedge.gz")) {
      EXPECT_THAT(error_of([&] { read(file); }), HasSubstr("--columns"));
      EXPECT_EQ(size_of(read(file, {.columns = {"_", "src", "dst", "weight"}})),
                row[2] + "/" + row[3]);
    } else {
      const int arcs = std::stoi(row[3]) * (row[1] == "undirected" ? 2 : 1);
      EXPECT_EQ(size_of(read(file)), row[2] + "/" + std::to_string(arcs)) << file;
    }
  }
}

TEST_F(PublicData, Matrices) {
  for (const Row& row : expected("matrix_market.tsv")) {
    const std::string error = error_of([&] { read(row[0]); });
    if (row[1] == "no banner") {
      EXPECT_THAT(error, HasSubstr("banner"));
    } else if (row[1].find("complex") != std::string::npos) {
      EXPECT_THAT(error, HasSubstr("complex"));
    } else if (row[2] != row[3]) {
      EXPECT_THAT(error, HasSubstr("rectangular"));
    } else if (row[5] == "-") {
      EXPECT_EQ(std::to_string(read(row[0]).node_count()), row[2]) << row[0];
    } else {
      EXPECT_EQ(size_of(read(row[0])), row[2] + "/" + row[5]) << row[0];
    }
  }
}

TEST_F(PublicData, OtherFormats) {
  for (const auto& [file, size] : std::initializer_list<std::pair<const char*, const char*>>{
           {"gapbs/4.el", "13/256"},
           {"gapbs/4.wel", "13/256"},
           {"gapbs/4.gr", "14/256"},
           {"gapbs/4.graph", "14/53"},
           {"gapbs/4w.graph", "14/53"},
           {"graphalytics/example-undirected.e", "9/24"},
           {"graphalytics/example-directed.e", "10/17"},
           {"cpu17/aa/xz.g.gz", "2808/6604"},
           {"cpu17/vf-origin/xz.dig.gz", "49395/62955"},
           {"pocr/art.peg", "218/278"},
           {"cfpq_pyalgo/c_alias/c_prog.g", "332/538"},
           {"cfpq_data-rdf/enzyme.csv.gz", "48815/86543"},
           {"polonius/clap-add_defaults/cfg_edge.facts.gz", "45912/48801"},
       }) {
    EXPECT_EQ(size_of(read(file)), size) << file;
  }
  const Graph words =
      read("knowledge-graphs/WN18RR-train.tsv.gz", {.columns = {"src", "label", "dst"}});
  EXPECT_EQ(size_of(words), "40559/86835");
  EXPECT_EQ(words.label_count(), 11);
}

}  // namespace
}  // namespace kleene::test
