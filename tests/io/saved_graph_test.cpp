#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "core/atomic_file.hpp"
#include "graph/graph_data.hpp"
#include "support/files.hpp"

namespace kleene::test {
namespace {

namespace fs = std::filesystem;

class SavedGraph : public FileTest {
 protected:
  Graph rich_graph() const {
    return read_graph(write(
        "g.csv",
        "src,dst,cost,label,index,p,note\nb,a,1.5,x,3,0.5,hi\na,c,2,y,,1,\nb,c,inf,x,4,,hi\n"));
  }
  std::string saved_bytes(const Graph& graph) const {
    save_graph(graph, path("saved.kg"));
    return bytes_of(path("saved.kg"));
  }
};

void expect_rich_graph(const Graph& graph) {
  EXPECT_EQ(edges_of(graph), "b-x>a:1.5 a-y>c:2 b-x>c:inf");
  EXPECT_EQ(graph.node("c"), 2);
  EXPECT_EQ(attribute_of(graph, "index"), "3 - 4");
  EXPECT_EQ(attribute_of(graph, "p"), "0.5 1.0 -");
  EXPECT_EQ(attribute_of(graph, "note"), "'hi' '' 'hi'");
  EXPECT_EQ(graph.data()->weight_name, "cost");
  EXPECT_EQ(graph.info().max_weight, Number(2.0));
}

TEST_F(SavedGraph, HoldsEverything) {
  expect_rich_graph(read_graph(write("any.name", saved_bytes(rich_graph()))));
  for (const char* text :
       {"", "7 5\n5 9\n7 9\n", "1 2 300\n2 1 -4\n", "1 2 nan\n", "p tw 4 2\n3 1\n1 2\n"}) {
    const Graph graph = read_graph(write("g.txt", text));
    const Graph loaded = read_graph(write("g.kg", saved_bytes(graph)));
    EXPECT_EQ(edges_of(loaded), edges_of(graph));
    EXPECT_EQ(ids_of(loaded), ids_of(graph));
    EXPECT_EQ(loaded.info().undirected, graph.info().undirected);
    EXPECT_EQ(loaded.info().weight_fault, graph.info().weight_fault);
  }
}

TEST_F(SavedGraph, VersionOneStaysReadable) {
  expect_rich_graph(read_graph(KLEENE_TESTS_DIR "/io/version1.kg"));
}

TEST_F(SavedGraph, CanReplaceTheFileItWasReadFrom) {
  const Graph mapped = read_graph(write("g.kg", saved_bytes(rich_graph())));
  save_graph(mapped, path("g.kg"));
  expect_rich_graph(mapped);
  expect_rich_graph(read_graph(path("g.kg")));
}

TEST_F(SavedGraph, AnyChangedOrMissingByteIsRefused) {
  const std::string bytes = saved_bytes(rich_graph());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= static_cast<char>(1 << at % 8);
    ASSERT_THAT(refusal("g.kg", changed), HasSubstr("saved graph")) << at;
    if (at % 8 == 0) {
      ASSERT_THAT(refusal("g.kg", bytes.substr(0, at)), HasSubstr("cut off")) << at;
    }
  }
  EXPECT_THAT(refusal("g.kg", bytes + "x"), HasSubstr("damaged"));
  EXPECT_THAT(refusal("g.kg", std::string(bytes).replace(8, 1, "\2")),
              HasSubstr("needs a newer Kleene"));
  EXPECT_THAT(refusal("g.kg", "1 2\n"), HasSubstr("not a saved graph"));
}

TEST_F(SavedGraph, RightChecksumsDoNotExcuseWrongContents) {
  const auto refused = [&](const std::function<void(Adjacency&)>& spoil) {
    const Graph graph = rich_graph();
    spoil(const_cast<Adjacency&>(graph.data()->edges));
    return refusal("g.kg", saved_bytes(graph));
  };
  static constexpr std::array<u32, 3> large{0, 8, 0};
  static constexpr std::array<u32, 3> odd{0, 1, 0};
  static constexpr std::array<u64, 4> falling{0, 9, 1, 3};
  static constexpr std::array<double, 3> oversized{0, 1e300, 0};
  EXPECT_THAT(refused([](Adjacency& edges) {
                edges.neighbours = {large, nullptr};
              }),
              HasSubstr("damaged: targets"));
  EXPECT_THAT(refused([](Adjacency& edges) {
                edges.offsets = {falling, nullptr};
              }),
              HasSubstr("damaged: offsets"));
  EXPECT_THAT(refused([](Adjacency& edges) {
                edges.codes = {large, nullptr};
              }),
              HasSubstr("damaged: label codes"));
  EXPECT_THAT(refused([](Adjacency& edges) { edges.codes = {odd, nullptr}; }), HasSubstr("odd"));
  EXPECT_THAT(refused([](Adjacency& edges) { edges.codes = {}; }), HasSubstr("wrong length"));
  EXPECT_THAT(
      refused([](Adjacency& edges) { edges.weights = Array<const double>(oversized, nullptr); }),
      HasSubstr("weight"));
}

using AtomicOutput = FileTest;

TEST_F(AtomicOutput, ReplacesOnlyOnCommitAndKeepsLinksAndModes) {
  chmod(write("out", "old").c_str(), 0600);
  fs::create_symlink("out", path("link"));
  AtomicFile(path("link")).write("abandoned");
  AtomicFile file(path("link"));
  file.write("new");
  EXPECT_EQ(bytes_of(path("out")), "old");
  file.commit();
  EXPECT_EQ(bytes_of(path("out")), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(fs::status(path("out")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(path("")), {}), 2);
}

TEST_F(AtomicOutput, AKillLeavesTheEarlierFile) {
  write("out", "old");
  const pid_t child = fork();
  if (child == 0) {
    AtomicFile file(path("out"));
    file.write("half");
    raise(SIGKILL);
  }
  waitpid(child, nullptr, 0);
  EXPECT_EQ(bytes_of(path("out")), "old");
}

TEST_F(AtomicOutput, FailuresNameThePathAndTheCause) {
  EXPECT_THAT(error_of([] { AtomicFile("/dev/full").write("x"); }),
              HasSubstr("/dev/full: No space left"));
  EXPECT_THAT(error_of([&] { AtomicFile(path("absent/out")).commit(); }),
              HasSubstr("absent/out: No such file"));
}

}  // namespace
}  // namespace kleene::test
