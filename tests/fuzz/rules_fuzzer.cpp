// Any text is either refused with an InputError, or compiles to code that is safe to run and to
// CUDA that holds none of that text.
#include <array>
#include <cstdlib>

#include "kleene/error.hpp"
#include "language/rules/compile.hpp"
#include "language/rules/faults.hpp"

namespace kleene {
namespace {

const Graph& small_graph() {
  static const std::array<std::string, 3> labels{"a", "b", "c"};
  static const std::array<u32, 4> tails{0, 1, 2, 2};
  static const std::array<u32, 4> heads{1, 2, 0, 2};
  static const std::array<i64, 4> weights{3, 0, 200, 7};
  static const std::array columns{
      Column{"k", std::vector<i64>{-2, 0, missing_integer, rules::no_key}},
      Column{"p", std::vector<double>{0.5, 1, 0, HUGE_VAL}},
      Column{"m", std::vector<std::string>{"0xff", "", "3", "0b1"}}};
  static const Graph graph = Graph::from_edges(
      {3, tails, heads, std::span<const i64>(weights), heads, labels, {}, columns});
  return graph;
}

void compile(const std::string& text) try {
  const Rules program = Rules(text).with_nodes(
      {{"n", std::vector<i64>{1, 0, -1}}, {"t", std::vector<std::string>{"a", "", "x"}}});
  rules::Setting setting{.walk = static_cast<rules::Walk>(text.size() % 3)};
  for (const rules::Param& param : program.data()->parsed->program.params)
    setting.params.push_back({0, param.fallback ? 0 : 1});
  const GraphData& graph = *small_graph().data();
  const auto compiled = rules::compile(program, graph, setting, 1);

  const rules::Kernel& kernel = compiled->hoisted.kernel;
  if (kernel.cuda.find_first_of("\"'#\\") != std::string::npos) std::abort();
  rules::Interpreter(kernel.code).run(rules::Interpreter::block);
  rules::FaultFinder finder(compiled->binding, compiled->binding.program.rules);
  rules::for_each_block(graph, 0, graph.node_count, rules::Walk::both,
                        [&](const rules::Places& places, bool /*backward*/) {
                          finder.scanner().run(places);
                          for (u32 at = 0; at < places.count; ++at) {
                            if (finder.has_fault(at)) finder.report(at, "here");
                          }
                        });
} catch (const InputError&) {
  return;
}

}  // namespace
}  // namespace kleene

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  kleene::compile({data, size});
  return 0;
}
