// The first pass over a pushed block: most arcs change nothing, and are dropped by reading alone.
#pragma once

#include "backend/cpu/bitmap.hpp"

namespace kleene::cpu {

// Each moves what it keeps to the front, and returns how many those are.

u32 keep_unseen(const u64* seen, Slot* heads, u32 count);

/// Keeps the offers that are below both the value of their head and `barrier`.
template <class Value>
u32 keep_better(const Value* values, Value barrier, Slot* heads, Value* offers, u32 count);

}  // namespace kleene::cpu
