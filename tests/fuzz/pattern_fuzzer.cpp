// Any text is either refused with an InputError or gives tables that a kernel can index safely.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "kleene/error.hpp"
#include "language/automaton.hpp"

namespace kleene {
namespace {

bool is_sound(const Automaton& automaton) {
  const auto in_range = [&](u64 states) { return states >> (automaton.state_count - 1) <= 1; };
  return automaton.state_count >= 1 && automaton.state_count <= max_states &&
         automaton.start_states != 0 && in_range(automaton.start_states) &&
         automaton.moves.size() == u64{automaton.state_count} * automaton.class_count &&
         std::ranges::all_of(automaton.moves, in_range) &&
         std::ranges::all_of(automaton.moves_back, in_range) &&
         std::ranges::max(automaton.classes()) < automaton.class_count;
}

void compile(std::string_view pattern) {
  static const std::array<std::string, 3> names{"a", "b", "c"};
  static const std::array<u32, 3> numbers{0, 1, 2};
  static const Graph graph = Graph::from_edges({3, numbers, numbers, {}, numbers, names});
  try {
    const auto direction = static_cast<Direction>(pattern.size() % 3);
    if (!is_sound(compile_pattern(pattern, graph, direction))) std::abort();
  } catch (const InputError&) {
    return;
  }
}

}  // namespace
}  // namespace kleene

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  kleene::compile({data, size});
  return 0;
}
