// Any text is either refused with an InputError or solved. Witnesses come from a search of their
// own, which fails on a row that the solver has made up.
#include <array>
#include <cstdlib>

#include "kleene/cfl.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

const Graph& graph() {
  static const std::array<std::string, 6> names{"a", "b", "f_1", "f_2", "g_1", "g_2"};
  static const std::array<NodeId, 8> sources{0, 1, 2, 3, 2, 2, 4, 4};
  static const std::array<NodeId, 8> targets{1, 2, 2, 1, 4, 3, 0, 3};
  static const std::array<LabelId, 8> labels{2, 0, 1, 3, 4, 5, 0, 1};
  static const Graph graph = Graph::from_edges({5, sources, targets, {}, labels, names});
  return graph;
}

std::optional<Grammar> parse(std::string_view text) {
  try {
    return Grammar::parse(text);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void solve(const Grammar& grammar, bool witnesses) {
  static Engine engine({.device = "cpu", .threads = 1});
  grammar.warnings(graph());
  const Answer all = cfl(engine, graph(), grammar, {.sources = {0, 1, 2, 3, 4}});
  const Answer one = cfl(engine, graph(), grammar, {.sources = {0}, .paths = witnesses});
  if (one.offsets[1] != all.offsets[1]) std::abort();
}

}  // namespace
}  // namespace kleene

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  // A long grammar may have no witness within the limit.
  if (const auto grammar = kleene::parse({data, size})) kleene::solve(*grammar, size < 80);
  return 0;
}
