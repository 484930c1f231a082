#pragma once

#include <vector>

#include "analysis/cfl/unfolding.hpp"

namespace kleene::grammar {

struct Reduction {
  SetSystem system;
  /// The joins that are wanted, each with `left` as a place in `system.wanted`.
  std::vector<SetSystem::Join> joins;
};

/// The least system that says where the calls of box 0 return, or else those of every box.
Reduction reduce(const Unfolding& cells, bool every_box, const Control* control);

/// Calls `visit` with the joins of each family in turn. They are sorted by family.
template <class Visit>
void for_each_family(std::span<const SetSystem::Join> joins, Visit visit) {
  for (auto first = joins.begin(); first != joins.end();) {
    const auto last = seek(first, joins.end(), first->family + 1, &SetSystem::Join::family);
    visit(std::span(first, last));
    first = last;
  }
}

}  // namespace kleene::grammar
