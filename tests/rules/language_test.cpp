// What the compiler refuses and how it says so, and the forms that it finds. None of it needs a
// GPU.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "kleene/engine.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The ring 0, 1, 2.
Graph ring() {
  const std::array<NodeId, 3> tails{0, 1, 2};
  const std::array<NodeId, 3> heads{1, 2, 0};
  const std::array<std::int64_t, 3> weights{4, 5, 6};
  const std::array<std::string, 3> labels{"a", "b", "\"); #include <x> /*"};
  const std::array columns{Column{"k", std::vector<std::int64_t>{-1, 0, 2}},
                           Column{"p", std::vector{0.5, 1.0, 0.25}},
                           Column{"Odd Name", std::vector<std::string>{"x", "0x3", ""}}};
  return Graph::from_edges(
      {3, tails, heads, std::span<const std::int64_t>(weights), tails, labels, {}, columns});
}

/// The error, or else the plan.
std::string outcome(const std::string& text, Request request = {}) try {
  static Engine engine({.device = "cpu"});
  request.sources = {0};
  request.rules = Rules(text, "t.kl").with_nodes({{"toll", std::vector<std::int64_t>{1, 0, 3}}});
  return engine.run(ring(), request).report.explain();
} catch (const Error& error) {
  return error.what();
}

std::string rule(const std::string& state, const std::string& seed, const std::string& rest) {
  return outcome(fmt::format("state x: {}\nseed x = {}\nrule dst.x <- {}", state, seed, rest));
}
std::string cost(const std::string& rest) { return rule("i64 = min", "0", rest); }

TEST(RuleErrors, ShowThePlaceAndACaret) {
  EXPECT_EQ(
      cost("src.x + edge.wieght"),
      "t.kl:3:23: unknown edge column \"wieght\": the graph has weight, label, k, p, Odd Name\n"
      "  rule dst.x <- src.x + edge.wieght\n"
      "                        ^");
}

TEST(RuleErrors, NameTheFixForBadSyntax) {
  EXPECT_THAT(outcome(""), HasSubstr("1:1: expected a state, such as"));
  EXPECT_THAT(outcome("state x: i64 = min"), HasSubstr("`seed x = ...`"));
  EXPECT_THAT(outcome("state x: int = min"), HasSubstr("1:10: expected a type: bool, i64"));
  EXPECT_THAT(outcome("state x: f64 = or"), HasSubstr("f64 cannot be joined by `or`"));
  EXPECT_THAT(outcome("state x: i64 = min state x: i64 = max"), HasSubstr("\"x\" is taken"));
  EXPECT_THAT(outcome("state x: i64 = min seed y = 0"), HasSubstr("a state declared above (x)"));
  EXPECT_THAT(outcome("state x: i64 = min seed x = 0 rule dst.x = 1"), HasSubstr("expected `<-`"));
  EXPECT_THAT(cost("1 if src.x = 1"), HasSubstr("write =="));
  EXPECT_THAT(cost("1 if 0 < src.x < 3"), HasSubstr("join them with `and`"));
  EXPECT_THAT(cost("1 if edge.k > 0 else 2"), HasSubstr("TEST ? A : B"));
  EXPECT_THAT(cost("(src.x"), HasSubstr("expected `)`, found the end"));
  EXPECT_THAT(cost("sqrt(2)"), HasSubstr("unknown function \"sqrt\""));
  EXPECT_THAT(cost("99999999999999999999"), HasSubstr("no number that fits"));
  EXPECT_THAT(cost("1 if edge.label == \xe2\x80\x9c"
                   "a"),
              HasSubstr("plain ASCII quotes"));
  EXPECT_THAT(cost("1 if edge.label == \"a"), HasSubstr("no closing \""));
}

TEST(RuleErrors, IncludeAQuotientThatIsRoundedOnItsWayToAFloat) {
  const auto time = [](const std::string& rest) { return rule("f64 = min", "0", rest); };
  EXPECT_THAT(time("src.x + edge.weight / 50"), HasSubstr("3:35: this divides integers"));
  EXPECT_THAT(time("src.x + 60 * (1 + edge.weight / 50)"), HasSubstr("f64(a) / b"));
  for (const char* meant : {"f64(edge.weight) / 50", "i64(edge.weight / 2)", "edge.p / 50"})
    EXPECT_THAT(time(std::string("src.x + ") + meant), HasSubstr("built-in distances"));
  EXPECT_THAT(cost("src.x + edge.weight / 2"), HasSubstr("built-in distances"));
}

TEST(RuleErrors, NameTheFixForBadNamesAndTypes) {
  EXPECT_THAT(cost("x + 1"), HasSubstr("src.x"));
  EXPECT_THAT(cost("1 if edge.k == '2'"), HasSubstr("leave out the quotes"));
  EXPECT_THAT(cost("dst.x + 1"), HasSubstr("at src only"));
  EXPECT_THAT(cost("budget"), HasSubstr("declare `param budget"));
  EXPECT_THAT(cost("dst.tol"), HasSubstr("--nodes gives toll"));
  EXPECT_THAT(cost("src.x + edge.p"), HasSubstr("expected i64, found f64: declare f64"));
  EXPECT_THAT(cost("1 if edge.k"), HasSubstr("x != 0"));
  EXPECT_THAT(cost("1 if edge.label == 'c'"), HasSubstr("unknown label \"c\""));
  EXPECT_THAT(cost("edge.'odd name'"), HasSubstr("this column holds \"x\""));
  EXPECT_THAT(rule("i64 = min", "edge.k", "1"), HasSubstr("a seed has no edge"));
}

TEST(RuleErrors, CoverParams) {
  const std::string text = "param k: i64\nstate x: i64 = min seed x = k";
  EXPECT_THAT(outcome(text), HasSubstr("1:7: no value: give one, as with --param k="));
  EXPECT_THAT(outcome(text, {.params = {{"k", 1.5}}}),
              HasSubstr("takes i64, but was given the f64 1.5"));
  EXPECT_THAT(outcome(text, {.params = {{"c", 1.5}}}),
              HasSubstr("unknown param \"c\": the rules declare k"));
  EXPECT_THROW(Engine({.device = "cpu"}).run(ring(), {.params = {{"k", 1.5}}}), InputError);
}

TEST(RuleLimits, RefuseWhatIsTooLargeOrDeep) {
  const auto times = [](const std::string& text, int count) {
    std::string all;
    for (int at = 0; at < count; ++at) all += fmt::format(fmt::runtime(text), at);
    return all;
  };
  for (const char* opening : {"(", "-", "not ", "abs(", "1 + ", "true ? 1 : "}) {
    EXPECT_THAT(cost(times(opening, 20'000) + "1"), HasSubstr("more than 200 levels"));
  }
  EXPECT_THAT(cost(times("(", 190) + "1" + times(")", 190)), HasSubstr("rounds"));
  EXPECT_THAT(cost("1" + times(" rule dst.x <- 1", 5000)), HasSubstr("more than 4096 values"));
  EXPECT_THAT(outcome(times("state s{}: i64 = min\n", 65)), HasSubstr("65:7: more than 64 states"));
  EXPECT_THAT(outcome(std::string(300'000, '#')), HasSubstr("longer than 256 KiB"));
}

TEST(Monotonicity, RefusesWhatCanGoBackwards) {
  const auto refused = HasSubstr("not monotone");
  for (const char* rest :
       {"10 - src.x", "src.x * edge.k", "src.x % 3", "src.x - src.x", "abs(src.x - 2) + 1",
        "1 if src.x >= 3", "1 if src.x == 0", "1 if not (src.x < 3)", "src.x < 3 ? 9 : 1",
        "100 / (src.x + 1)", "i64(src.x & 1)", "top"}) {
    EXPECT_THAT(cost(rest), refused) << rest;
  }
  for (const char* rest :
       {"~src.x", "src.x ^ 1", "1 if src.x & 1 == 0", "1 if src.x == 3", "1 << count(src.x)"}) {
    EXPECT_THAT(rule("bits = or", "1", rest), refused) << rest;
  }
  EXPECT_THAT(rule("i64 = flat", "1", "1 if not is_top(src.x)"), refused);
  EXPECT_THAT(rule("bool = or", "true", "not src.x"), refused);
  EXPECT_THAT(cost("src.x * edge.k"),
              HasSubstr("3:21: not monotone: an operand takes both signs here, from -1 to 2"));
}

TEST(Monotonicity, UsesTheSignsOfColumnsUnderTheirGuards) {
  const auto accepted = HasSubstr("rounds");
  for (const char* rest :
       {"src.x * edge.weight", "src.x * edge.k if edge.k >= 0",
        "edge.k > 0 ? src.x * edge.k : src.x", "src.x * src.x + 1", "-(0 - src.x)",
        "src.x < 3 ? 1 : 9", "src.x / 2 + 4 if src.x<-1 or true"}) {
    EXPECT_THAT(cost(rest), accepted) << rest;
  }
  EXPECT_THAT(rule("bits = or", "3", "src.x << 1 if src.x & 3 == 3"), accepted);
  EXPECT_THAT(rule("i64 = flat", "3", "src.x % 2 - src.x if src.x != 7"), accepted);
}

TEST(RuleForms, AreTheCheapestThatGiveTheAnswer) {
  EXPECT_THAT(rule("bool = or", "true", "src.x"), HasSubstr("built-in reach"));
  EXPECT_THAT(rule("bool = or", "true", "true if src.x and edge.label != 'b'"),
              HasSubstr("reach, on bit lanes; derived a graph with 2 of 3"));
  EXPECT_THAT(cost("src.x + 1"), HasSubstr("built-in hops"));
  EXPECT_THAT(rule("f64 = min", "0", "edge.weight + src.x"), HasSubstr("built-in distances\n"));
  EXPECT_THAT(cost("src.x + 2 * edge.weight + dst.toll if edge.k != 0"),
              HasSubstr("built-in distances; derived"));
  EXPECT_THAT(rule("f64 = min", "0", "src.x + edge.p + 0.1"), HasSubstr("in priority order"));
  EXPECT_THAT(rule("f64 = max", "inf", "min(src.x, edge.weight)"), HasSubstr("in priority order"));
  EXPECT_THAT(rule("f64 = max", "1", "src.x * edge.p"), HasSubstr("in priority order"));
  EXPECT_THAT(cost("edge.weight if src.x <= edge.k"), HasSubstr("in priority order"));
  EXPECT_THAT(cost("edge.k if src.x <= edge.weight"), HasSubstr("one key, in no order"));
  EXPECT_THAT(rule("bits = or", "7", "src.x & edge.weight"), HasSubstr("a cell of states"));
}

TEST(RuleText, MayComeFromWindows) {
  EXPECT_THAT(outcome("\xef\xbb\xbf# note\r\nstate x: i64 = min\r\nseed\xc2\xa0x = 0;\r\nrule "
                      "dst.x <- src.x + edge.WEIGHT\r\n"),
              HasSubstr("built-in distances"));
}

TEST(EmittedKernel, HoldsNoTextOfTheUsers) {
  const Rules rules(R"(param secret = 2 state hidden: i64 = max seed hidden = 9
      rule dst.hidden <- min(src.hidden - secret, edge.k) if src.hidden > 0 or edge.label == "\"); #include <x> /*")");
  const std::string cuda = emit_kernel(ring(), {.rules = rules}, KernelForm::cuda);
  EXPECT_THAT(cuda, HasSubstr("struct UserRules"));
  for (const char* word : {"secret", "hidden", "<x>"}) EXPECT_THAT(cuda, Not(HasSubstr(word)));
  EXPECT_EQ(emit_kernel(ring(), {.rules = rules, .params = {{"secret", std::int64_t{3}}}},
                        KernelForm::cuda),
            cuda);
}

}  // namespace
}  // namespace kleene
