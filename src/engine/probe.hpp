#pragma once

#include <span>

#include "portable/filter.hpp"

namespace kleene {

/// Linear probing, as `Filter` does it: the first slot from an arc's own at which `stops`. The
/// slots are a power of two.
template <class Slot, class Stops>
Slot& probe(std::span<Slot> slots, const FilterEntry& arc, Stops stops) {
  u32 at = filter_hash(arc.tail, arc.head, arc.code);
  while (!stops(slots[at & (slots.size() - 1)])) ++at;
  return slots[at & (slots.size() - 1)];
}

}  // namespace kleene
