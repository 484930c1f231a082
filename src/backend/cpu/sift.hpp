// The first pass over a pushed block: most arcs change nothing, and are dropped by reading alone.
#pragma once

#include "backend/cpu/bitmap.hpp"

namespace kleene::cpu {

// Each moves what it keeps to the front, and returns how many those are.

u32 keep_unseen(const u64* seen, Slot* heads, u32 count);

/// Keeps the offers that are below both the value of their head and `barrier`.
u32 keep_better(const u32* values, u32 barrier, Slot* heads, u32* offers, u32 count);
u32 keep_better(const i64* values, i64 barrier, Slot* heads, i64* offers, u32 count);

}  // namespace kleene::cpu
