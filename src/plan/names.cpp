#include "kleene/plan/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "kleene/error.hpp"

namespace kleene {
namespace {

std::ptrdiff_t place_of(std::string_view name, std::span<const std::string_view> names,
                        std::string_view kind) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw InputError(
        fmt::format("unknown {} '{}': expected one of {}", kind, name, fmt::join(names, ", ")));
  }
  return found - names.begin();
}

}  // namespace

Shape parse_shape(std::string_view name) {
  return static_cast<Shape>(place_of(name, shape_names, "shape"));
}

Topology parse_topology(std::string_view name) {
  return static_cast<Topology>(place_of(name, topology_names, "topology"));
}

Pass parse_pass(std::string_view name) {
  return static_cast<Pass>(place_of(name, pass_names, "pass"));
}

}  // namespace kleene
