#include "support/fixture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "kleene/error.hpp"
#include "kleene/plan/names.hpp"
#include "support/reference.hpp"

namespace kleene::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

std::string text_of(const Number& number) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

std::string row_text(const Answer& answer, std::size_t query, std::size_t place) {
  const std::size_t row = answer.offsets[query] + place;
  if (row >= answer.offsets[query + 1]) return "no more rows";
  std::string text = fmt::format("node {}", answer.nodes.at(row));
  if (!answer.integers.empty()) text += fmt::format(" at {}", answer.integers.at(row));
  if (!answer.reals.empty()) text += fmt::format(" at {} (real)", answer.reals.at(row));
  return text;
}

AssertionResult same_rows(const Answer& actual, const Answer& expected) {
  if (actual.offsets == expected.offsets && actual.nodes == expected.nodes &&
      actual.integers == expected.integers && actual.reals == expected.reals) {
    return AssertionSuccess();
  }
  if (actual.offsets.size() != expected.offsets.size()) {
    return AssertionFailure() << actual.offsets.size() << " offsets, expected "
                              << expected.offsets.size();
  }
  for (std::size_t query = 0; query + 1 < expected.offsets.size(); ++query) {
    const std::size_t rows = expected.offsets[query + 1] - expected.offsets[query];
    for (std::size_t place = 0; place <= rows; ++place) {
      const std::string found = row_text(actual, query, place);
      const std::string wanted = row_text(expected, query, place);
      if (found == wanted) continue;
      return AssertionFailure() << fmt::format(
                 "query {}: {}, expected {} ({} rows, expected {})", query, found, wanted,
                 actual.offsets[query + 1] - actual.offsets[query], rows);
    }
  }
  return AssertionFailure() << "columns hold values that belong to no query";
}

bool same_summary(const Summary& actual, const Summary& expected) {
  const auto* found = std::get_if<double>(&actual.sum);
  const auto* wanted = std::get_if<double>(&expected.sum);
  if (found == nullptr || wanted == nullptr) return actual == expected;
  return actual.reached == expected.reached && actual.max == expected.max &&
         std::abs(*found - *wanted) <= 1e-14 * std::abs(*wanted);
}

std::string summary_text(const Summary& summary) {
  return fmt::format("reached {} sum {} max {}{}", summary.reached, text_of(summary.sum),
                     text_of(summary.max), summary.sum.index() == 1 ? " (real)" : "");
}

template <class Item, class Same, class Text>
AssertionResult same_items(const std::vector<Item>& actual, const std::vector<Item>& expected,
                           const char* kind, Same same, Text text) {
  if (actual.size() != expected.size()) {
    return AssertionFailure() << actual.size() << " entries, expected " << expected.size();
  }
  const auto [found, wanted] = std::ranges::mismatch(actual, expected, same);
  if (found == actual.end()) return AssertionSuccess();
  return AssertionFailure() << fmt::format("{} {}: {}, expected {}", kind, found - actual.begin(),
                                           text(*found), text(*wanted));
}

/// Stops at the first failure: one fault would otherwise be reported hundreds of times.
void check_each(Engine& engine, const TestGraph& graph, Request request,
                std::span<const Output> forms, const std::vector<Overrides>& choices) {
  if (testing::Test::HasFailure()) return;
  const Answer expected = reference_answer(graph, request);
  for (const Overrides& choice : choices) {
    for (const Output output : forms) {
      request.overrides = choice;
      request.output = output;
      SCOPED_TRACE(fmt::format("{} on {}", describe(request), graph.name));
      try {
        const Answer actual = engine.run(graph.graph(), request);
        ASSERT_TRUE(same_answer(actual, expected, output)) << actual.report.explain();
      } catch (const Error& error) {
        FAIL() << "threw: " << error.what();
      }
    }
  }
}

}  // namespace

std::vector<Overrides> each_shape() {
  std::vector<Overrides> choices(1);
  for (const Shape shape : shapes) choices.push_back({.shape = shape});
  return choices;
}

std::vector<Overrides> each_shape_and_topology() {
  std::vector<Overrides> choices;
  for (const Shape shape : shapes) {
    for (unsigned topology = 0; topology < topology_count; ++topology) {
      choices.push_back({.shape = shape, .topology = static_cast<Topology>(topology)});
    }
  }
  return choices;
}

std::vector<Overrides> each_pass() {
  std::vector<Overrides> choices;
  for (const std::string_view pass : pass_names) {
    for (const bool on : {true, false}) choices.push_back({.passes = {{std::string(pass), on}}});
  }
  return choices;
}

std::string describe(const Request& request) {
  constexpr std::array analysis_names{"reach", "hops", "distances"};
  constexpr std::array direction_names{"forward", "reverse", "undirected"};
  constexpr std::array output_names{"rows", "summary", "per-node", "count"};
  const Overrides& forced = request.overrides;
  std::string text =
      fmt::format("{}, {} queries, {}, {}, shape {}, topology {}",
                  analysis_names.at(static_cast<int>(request.analysis)), request.query_count(),
                  direction_names.at(static_cast<int>(request.direction)),
                  output_names.at(static_cast<int>(request.output)),
                  forced.shape ? name_of(*forced.shape) : "auto",
                  forced.topology ? name_of(*forced.topology) : "auto");
  for (const auto& [pass, on] : forced.passes)
    text += fmt::format(", {}={}", pass, on ? "on" : "off");
  return text;
}

AssertionResult same_answer(const Answer& actual, const Answer& expected, Output output) {
  switch (output) {
    case Output::rows:
      return same_rows(actual, expected);
    case Output::summary:
      return same_items(actual.summaries, expected.summaries, "query", same_summary, summary_text);
    case Output::per_node:
      return same_items(actual.per_node, expected.per_node, "node", std::equal_to(),
                        std::identity());
    case Output::count:
      break;
  }
  if (actual.count == expected.count) return AssertionSuccess();
  return AssertionFailure() << "count " << actual.count << ", expected " << expected.count;
}

std::optional<std::string> test_data(const std::string& file) {
  const char* folder = std::getenv("KLEENE_TEST_DATA");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return fmt::format("{}/{}", folder, file);
}

void DeviceTest::SetUp() {
  try {
    engine();
  } catch (const DeviceError& error) {
    const char* required = std::getenv("KLEENE_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

Engine& DeviceTest::engine() {
  // Apart, so that the GPU's engine is made after the driver starts and dies before it stops.
  if (GetParam() == "cpu") {
    static Engine cpu({.device = "cpu", .result_cache = false});
    return cpu;
  }
  static Engine cuda({.device = "cuda", .result_cache = false});
  return cuda;
}

void DeviceTest::check(const TestGraph& graph, const Request& request,
                       const std::vector<Overrides>& choices) {
  check_each(engine(), graph, request, {&request.output, 1}, choices);
}

void DeviceTest::check(const TestGraph& graph, const Request& request) {
  check(graph, request, {request.overrides});
}

void DeviceTest::check_outputs(const TestGraph& graph, const Request& request,
                               const std::vector<Overrides>& choices) {
  check_each(engine(), graph, request, outputs, choices);
}

}  // namespace kleene::test
