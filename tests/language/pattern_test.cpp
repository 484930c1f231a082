#include "language/pattern.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "kleene/error.hpp"
#include "kleene/read.hpp"
#include "language/automaton.hpp"
#include "support/fixture.hpp"

namespace kleene::test {
namespace {

using testing::HasSubstr;

Graph with_labels(const std::vector<std::string>& names) {
  TestGraph graph{.node_count = 1, .labels = names};
  for (LabelId label = 0; label < names.size(); ++label) graph.edges.push_back({.label = label});
  return graph.graph();
}

Automaton compile(std::string_view pattern, Direction direction = Direction::forward) {
  static const Graph graph =
      with_labels({"a", "b", "c", "part of", "x>y", "<iri>", "rdf:a.b-c", "é"});
  return compile_pattern(pattern, graph, direction);
}

std::string refusal(std::string_view pattern) {
  try {
    compile(pattern);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string times(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(Pattern, TakesNoMoreStatesThanItNeeds) {
  const std::vector<std::pair<std::string, u32>> sizes{
      {".*", 1},          {"(a|b)*", 1},     {"(a*/b*)*", 1}, {"(!a)*", 1},  {"a{0}", 1},
      {"a+", 2},          {"a/b*", 2},       {"a*/b*", 2},    {"a*/b?", 2},  {"a|b|c", 2},
      {"a/b|a/c", 3},     {"(a/b)+", 3},     {".{1,30}", 31}, {".{63}", 64}, {"a*/a*/a*", 1},
      {".*/a/.{20}", 22}, {".{20}/a/.*", 22}};
  for (const auto& [pattern, states] : sizes) {
    EXPECT_EQ(compile(pattern).state_count, states) << pattern;
  }
}

TEST(Pattern, NeedsNoAutomatonToMatchEverything) {
  for (const char* pattern : {".*", "(a|!a)*", "^.*", "(.|^.)*", "(.+)?"}) {
    EXPECT_TRUE(compile(pattern).matches_all()) << pattern;
  }
  EXPECT_FALSE(compile("(a|b)*").matches_all());
  EXPECT_FALSE(compile(".+").needs_codes());
}

TEST(Pattern, WalksOnlyTheWaysItNames) {
  EXPECT_EQ(compile("a/b").layout, Direction::forward);
  EXPECT_EQ(compile("^(a/b)").layout, Direction::reverse);
  EXPECT_EQ(compile("^a", Direction::reverse).layout, Direction::forward);
  EXPECT_EQ(compile("a/^b").layout, Direction::undirected);
  EXPECT_EQ(compile("^a", Direction::undirected), compile("a", Direction::undirected));
}

TEST(Pattern, SpellingsOfOneLanguageCompileAlike) {
  const std::vector<std::pair<std::string, std::string>> pairs{{" ( a | b ) + ", "(b|a)+"},
                                                               {"a{1,}", "a+"},
                                                               {"a{ 0 , 1 }", "a?"},
                                                               {"<a>", "a"},
                                                               {"^(a/b)", "^b/^a"},
                                                               {"^(^a)", "a"},
                                                               {"!()", "."},
                                                               {"!(a|b)|!(a|c)", "!a"},
                                                               {"!(a|^b)", "!a|^!b"},
                                                               {"iri", "<<iri\\>>"}};
  for (const auto& [one, other] : pairs) EXPECT_EQ(compile(one), compile(other)) << one;
}

TEST(Pattern, NamesAnyLabel) {
  EXPECT_EQ(compile("<part of>/<x\\>y>/<iri>/rdf:a.b-c/é").class_count, 6);
}

TEST(Pattern, PointsAtTheFault) {
  EXPECT_EQ(refusal("é/(a|*)"),
            "pattern:1:6: expected a label, '.', '!' or '('\n"
            "  é/(a|*)\n"
            "       ^");
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "1:1: expected a label"},
      {"a b", "1:3: expected '/', '|' or the end"},
      {"a**", "1:3: expected '/'"},
      {"(a", "1:3: expected '/', '|' or ')'"},
      {"a)", "1:2: this ')' closes nothing"},
      {"a/\n<b", "2:1: this '<' has no '>'"},
      {"a{3,2}", "1:2: the lower bound is above the upper"},
      {"a{-1}", "1:3: expected a number"},
      {"a{2", "1:4: expected '}'"},
      {"!.", "1:2: expected a label"},
      {"a/knows", "1:3: unknown label 'knows'"}};
  for (const auto& [pattern, message] : faults) EXPECT_THAT(refusal(pattern), HasSubstr(message));
}

TEST(Pattern, ShowsOnlyThePartOfALongLineRoundTheFault) {
  const std::string message = refusal(times("a|", 500) + "\x1b[2J|" + times("a|", 500) + "a");
  EXPECT_THAT(message, HasSubstr("1:1001: unknown label"));
  EXPECT_THAT(message, testing::Not(HasSubstr("\x1b")));
  EXPECT_LT(message.size(), 300);
}

TEST(Pattern, IsRefusedPastEachLimit) {
  EXPECT_EQ(refusal(times("(", 100) + "a" + times(")", 100)), "accepted");
  EXPECT_THAT(refusal(times("(", 60000)), HasSubstr("at most 100 deep"));
  EXPECT_EQ(refusal(times("a|", 30000) + "a"), "accepted");
  EXPECT_THAT(refusal(times("a|", 40000) + "a"), HasSubstr("the limit is 65536"));
  EXPECT_THAT(refusal(".{64}"), HasSubstr("needs 65 states, and the limit is 64"));
  EXPECT_THAT(refusal("a{99999999999999999999}"), HasSubstr("at most 120"));
  EXPECT_THAT(refusal(times("(", 50) + "a" + times("){100}", 50)), HasSubstr("120 steps"));
  EXPECT_THAT(refusal(times("(", 50) + "a{0}" + times("){100}", 50)), HasSubstr("120 steps"));
}

TEST(Pattern, EveryPathOfWdbenchCompiles) {
  const auto file = test_data("wdbench/paths.txt.gz");
  if (!file) GTEST_SKIP();
  std::istringstream lines(read_text(*file));
  std::size_t compiled = 0;
  for (std::string subject, path, object; lines >> subject >> path >> object; ++compiled) {
    std::vector<std::string> names{"other"};
    for (std::size_t at = 0; (at = path.find('<', at)) != std::string::npos; ++at) {
      const std::string name = path.substr(at + 1, path.find('>', at) - at - 1);
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    EXPECT_LE(compile_pattern(path, with_labels(names), Direction::forward).state_count, 8) << path;
  }
  EXPECT_EQ(compiled, 660);
}

}  // namespace
}  // namespace kleene::test
