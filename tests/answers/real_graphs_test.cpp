// Public graphs against figures computed elsewhere, and the generated ones against their checksums.
#include <fstream>
#include <map>
#include <sstream>

#include "kleene/generate.hpp"
#include "kleene/read.hpp"
#include "support/fixture.hpp"

namespace kleene::test {
namespace {

KLEENE_DEVICE_SUITE(RealGraphs);

using Record = std::map<std::string, std::string>;

std::vector<Record> read_records(const std::string& path) {
  std::ifstream file(path);
  std::string header;
  std::getline(file, header);
  std::vector<Record> records;
  for (std::string line; std::getline(file, line);) {
    std::istringstream names(header);
    std::istringstream cells(line);
    Record& record = records.emplace_back();
    for (std::string name; names >> name;) cells >> record[name];
  }
  return records;
}

double as_real(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

TEST_P(RealGraphs, GiveTheExpectedHopsAndDistances) {
  const auto table = test_data("expected/graphs.tsv");
  if (!table) GTEST_SKIP() << "KLEENE_TEST_DATA is not set";
  const std::vector<Record> records = read_records(*table);
  ASSERT_FALSE(records.empty());
  for (const Record& record : records) {
    const std::string& file = record.at("file");
    if (file.ends_with(".xz")) continue;
    ReadOptions options;
    if (file.ends_with(".cedge.gz")) options.columns = {"_", "src", "dst", "weight"};
    const Graph graph = read_graph(*test_data(file), options);
    EXPECT_EQ(graph.node_count(), std::stoul(record.at("nodes"))) << file;

    Request request{.sources = {graph.node(record.at("source"))}, .output = Output::summary};
    if (record.at("read_as") == "undirected") request.direction = Direction::undirected;
    for (const auto& [analysis, column] :
         {std::pair{Analysis::hops, "hops"}, std::pair{Analysis::distances, "dist"}}) {
      const std::string& sum = record.at(std::string("sum_") + column);
      if (sum == "-") continue;
      request.analysis = analysis;
      for (const Overrides& choice : each_shape()) {
        request.overrides = choice;
        SCOPED_TRACE(describe(request) + " on " + file);
        const Summary summary = engine().run(graph, request).summaries.at(0);
        EXPECT_EQ(summary.reached, std::stoul(record.at("reached")));
        EXPECT_NEAR(as_real(summary.sum), std::stod(sum), 1e-6);
        EXPECT_NEAR(as_real(summary.max), std::stod(record.at(std::string("max_") + column)), 1e-6);
      }
    }
  }
}

TEST_P(RealGraphs, GeneratedOnesMatchTheirChecksums) {
  struct Checksum {
    const char* name;
    std::uint64_t seed;
    EdgeIndex edges;
    NodeId source;
    std::uint64_t reached;
    std::int64_t hops;
    std::int64_t distances;
  };
  // From a NumPy generator and SciPy's searches.
  for (const Checksum& expected :
       std::vector<Checksum>{{"kron14", 0, 425942, 4770, 12522, 29446, 794218},
                             {"urand14", 0, 523710, 10277, 16384, 49723, 1234365},
                             {"road128", 0, 45480, 10277, 16169, 1210751, 114176508},
                             {"kron12", 1, 96628, 697, 3333, 8156, 534786}}) {
    SCOPED_TRACE(expected.name);
    const auto [graph, sources] = generate(expected.name, expected.seed);
    EXPECT_EQ(graph.edge_count(), expected.edges);
    ASSERT_EQ(sources.at(0), expected.source);
    const auto summarise = [&, &generated = graph](Analysis analysis) {
      const Request request{analysis, {expected.source}, {}, {}, {}, Output::summary};
      return engine().run(generated, request).summaries.at(0);
    };
    EXPECT_EQ(summarise(Analysis::reach).reached, expected.reached);
    EXPECT_EQ(summarise(Analysis::hops).sum, Number(expected.hops));
    EXPECT_EQ(summarise(Analysis::distances).sum, Number(expected.distances));
  }
}

}  // namespace
}  // namespace kleene::test
