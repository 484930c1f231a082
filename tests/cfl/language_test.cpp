// How a grammar is written, and which edges its terminals match.
#include <fmt/core.h>

#include "analysis/cfl/machine.hpp"
#include "kleene/cfl.hpp"
#include "support/files.hpp"

namespace kleene::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class GrammarText : public FileTest {
 protected:
  Graph graph_of(const std::string& csv) const { return read_graph(write("edges.csv", csv)); }

  /// The ids that the first node reaches.
  std::string reached(const std::string& csv, const Grammar& grammar) {
    const Graph graph = graph_of(csv);
    std::string ids;
    for (const NodeId node : cfl(engine_, graph, grammar, {.sources = {0}}).nodes) {
      ids += graph.id(node);
    }
    return ids;
  }
  std::string reached(const std::string& csv, const std::string& grammar) {
    return reached(csv, Grammar::parse(grammar));
  }

  Engine engine_{{.device = "cpu"}};
};

constexpr const char* line = "src,dst,label\n0,1,a\n1,2,a\n2,3,b\n3,4,b\n1,5,b\n";

TEST_F(GrammarText, EveryFormOfOneLanguageGivesOneAnswer) {
  for (const char* text : {
           "S -> a S b | eps",
           "S ::= a S b|ε",
           "# nested\n\nS → a S b  # a comment\n  | epsilon\n",
           "S->a S b\nS->eps",
           "<the start> -> 'a' <the start> \"b\" | eps",
           "S -> ^T\nT -> ^b T ^a | eps",
           "T -> S b\nS -> a T | eps\nCount:\nS",
           "T\tS\tb\r\nS\ta\tT\r\nS\r\n\r\nCount:\r\nS\r\n",
       }) {
    EXPECT_EQ(reached(line, text), "045") << text;
  }
  const std::string saved = "\xef\xbb\xbfS -> a S b\r\nS -> eps\r\n";
  EXPECT_EQ(reached(line, Grammar::read(write("g.cfg", saved))), "045");
  EXPECT_EQ(reached(line, Grammar::read(write("g.cfg.gz", gzipped(saved)))), "045");
}

TEST_F(GrammarText, AFaultIsGivenWithItsPlace) {
  const std::vector<std::pair<const char*, const char*>> faults{
      {"", "g.cfg:1:1: the grammar has no rules"},
      {"S -> a\nT a b", "g.cfg:2:3: expected -> after \"T\""},
      {"S -> a |", "g.cfg:1:8: nothing follows; write eps"},
      {"S ->", "g.cfg:1:3: nothing follows"},
      {"S -> a T -> b", "g.cfg:1:10: a second ->"},
      {"S -> a\n-> b", "g.cfg:2:1: expected the name of a nonterminal"},
      {"^S -> a", "g.cfg:1:1: expected the name of a nonterminal"},
      {"S -> a ^", "g.cfg:1:9: expected a symbol after ^"},
      {"S -> 'a b\n", "g.cfg:1:6: no closing '"},
      {"S a\nS a b c\nCount:\nS", "g.cfg:2:7: a rule without -> has at most two symbols"},
      {"S a\nS a S", "g.cfg:2:1: rules without -> must be followed by 'Count:'"},
      {"S a\n\nCount:", "g.cfg:3:1: expected the start symbol"},
      {"S a\n\nCount:\nT", "g.cfg:4:1: the start symbol \"T\" has no rule"},
      {"S a\n\nCount:\nS\nS b", "g.cfg:5:1: nothing may follow"}};
  for (const auto& fault : faults) {
    EXPECT_THAT(error_of([&] { Grammar::parse(fault.first, "g.cfg"); }), HasSubstr(fault.second));
  }
}

TEST_F(GrammarText, AGrammarAtTheLimitIsSolvedAndOnePastItRefused) {
  std::string chain;
  for (int at = 0; at < 33'000; ++at) chain += fmt::format("A{} -> A{}\n", at, at + 1);
  EXPECT_EQ(reached(line, chain + "A33000 -> a A0 b | eps"), "045");
  std::string word = "S -> eps |";
  for (int at = 0; at < 49'000; ++at) word += " a ^a";
  EXPECT_EQ(reached(line, word + " a"), "01");
  EXPECT_THAT(error_of([&] { Grammar::parse(chain + word); }), HasSubstr("at most 100000 words"));
}

TEST_F(GrammarText, AnIndexIsInAColumnOrInTheLabel) {
  for (const char* csv : {
           "src,dst,label,index\n0,1,f_i,7\n1,2,g_i,7\n1,3,g_i,8\n",
           "src,dst,label,index\n0,1,f,main.c:7\n1,2,g,main.c:7\n1,3,g,main.c:8\n",
           "src,dst,label\n0,1,f_7\n1,2,g_7\n1,3,g_8\n",
           "src,dst,label,index\n0,1,f_i,7\n1,2,g_7,\n1,3,g_8,\n",
           "src,dst,label,index\n0,1,f,7\n1,2,g_7,\n1,3,g,8\n1,4,g_other,\n",
           "src,dst,label,index\n0,1,f,7\n1,2,g,7\n1,3,g_i,8\n",
           "src,dst,label,index\n0,1,f_7,\n1,2,g,7.0\n1,3,g,8.0\n",
           "src,dst,label,index\n0,1,f,007\n1,2,g,007\n1,3,g,7\n",
           "src,dst,label,index\n0,1,f,1.10\n1,2,g,1.10\n1,3,g,1.1\n",
           "src,dst,label,index\n0,1,f,12e3\n1,2,g,12e3\n1,3,g,12000\n",
           "src,dst,label,index\n0,1,f,nan\n1,2,g,nan\n1,3,g,inf\n",
       }) {
    EXPECT_EQ(reached(csv, "S -> f_i g_i"), "2") << csv;
    EXPECT_EQ(reached(csv, "S -> F g_i\nF -> f_i"), "23") << csv;
  }
  for (const char* csv :
       {"src,dst,label,index\n0,1,f_i,7\n1,2,g_i,\n", "src,dst,label\n0,1,f_7\n1,2,g_i\n",
        "src,dst,label\n0,1,f_7\n1,2,g_i\n1,3,g_7\n"}) {
    EXPECT_THAT(error_of([&] { reached(csv, "S -> f_i g_i"); }),
                HasSubstr("row 1 (from 0) has the label \"g_i\" but no index"));
  }
}

TEST_F(GrammarText, ASuffixReversesOnlyWhatIsNoLabel) {
  EXPECT_EQ(reached("src,dst,label\n0,1,x\n2,0,x\n", "S -> x_r"), "2");
  EXPECT_EQ(reached("src,dst,label\n0,1,x_r\n2,0,x\n", "S -> x_r"), "1");
  EXPECT_EQ(reached("src,dst,label\n0,1,f_1\n2,1,f_1\n3,1,f_2\n", "S -> f_i f_r_i"), "02");
  EXPECT_EQ(reached("src,dst,label\n0,1,f_1\n1,2,f_r_1\n0,3,f_r_1\n", "S -> f_i | f_i f_r_i"),
            "12");
}

TEST_F(GrammarText, LikelyMistakesAreWarnedOf) {
  const Graph graph = graph_of(line);
  EXPECT_THAT(Grammar::parse("S -> a b_r").warnings(graph), IsEmpty());
  EXPECT_THAT(Grammar::parse("S -> a | c").warnings(graph),
              ElementsAre(HasSubstr("\"c\" is not a label")));
  EXPECT_EQ(reached(line, "S -> a | c"), "1");
  EXPECT_THAT(Grammar::parse("S -> a*").warnings(graph), ElementsAre(HasSubstr("no brackets")));
  EXPECT_THAT(Grammar::parse("S -> a_i").warnings(graph), ElementsAre(HasSubstr("named index")));
  EXPECT_THAT(Grammar::parse("a -> b").warnings(graph), ElementsAre(HasSubstr("\"a\" has rules")));
  EXPECT_EQ(reached(line, "a -> 'a' | a a"), "12");
}

TEST(Rewriting, LeavesOnlyTrueNestingAsCalls) {
  const auto automata = [](const char* text) {
    return grammar::machine_of(Grammar::parse(text).data()).starts.size();
  };
  EXPECT_EQ(automata("S -> S S | a"), 1U);
  EXPECT_EQ(automata("S -> a T | eps\nT -> b S"), 1U);
  EXPECT_EQ(automata("S -> L S | S R | c\nL -> L L | a\nR -> b R | eps"), 1U);
  EXPECT_EQ(automata("S -> S S | H_i ret_i | a | eps\nH_i -> call_i S"), 2U);
}

}  // namespace
}  // namespace kleene::test
