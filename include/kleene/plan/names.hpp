// The words for what can be forced. A parser throws an `InputError` that lists the choices.
#pragma once

#include <array>
#include <string_view>

#include "kleene/plan/choices.hpp"

namespace kleene {

/// Each list is in the order of its enum.
inline constexpr std::array<std::string_view, 3> shape_names{"grid", "lanes", "block"};
inline constexpr std::array<std::string_view, topology_count> topology_names{
    "warp-sparse", "sparse", "hybrid", "dense", "block-dense", "fused-wave"};

/// The engine's passes. Their names are the keys of `Overrides::passes`.
enum class Pass { replay, fusion, compaction, reuse, reorder, transpose, collapse };
inline constexpr std::array<std::string_view, 7> pass_names{
    "cuda.graph_capture_replay", "cuda.launch_fusion", "cuda.result_compaction",
    "cuda.resident_graph_reuse", "graph.reorder",      "graph.transpose",
    "graph.collapse_components"};

constexpr std::string_view name_of(Shape shape) {
  return shape_names[static_cast<std::size_t>(shape)];
}
constexpr std::string_view name_of(Topology topology) {
  return topology_names[static_cast<std::size_t>(topology)];
}
constexpr std::string_view name_of(Pass pass) { return pass_names[static_cast<std::size_t>(pass)]; }

Shape parse_shape(std::string_view name);
Topology parse_topology(std::string_view name);
Pass parse_pass(std::string_view name);

}  // namespace kleene
