// Rows of lanes that one thread may read while another writes them. They go in atomic pieces, with
// no ordering: each lane is old or new, and the writer queues the slot again for whoever saw the
// old.
#pragma once

#include <bit>

#include "backend/cpu/team.hpp"
#include "core/vector_isa.hpp"

namespace kleene::cpu {

using Words2 [[gnu::vector_size(16)]] = u64;
using Words4 [[gnu::vector_size(32)]] = u64;
using RowWord [[gnu::may_alias]] = u64;

/// Two words that are aligned as a pair.
inline Words2 peek_pair(const RowWord* words) {
#ifdef __x86_64__
  // With AVX this is one atomic load, as Intel and AMD both guarantee. GCC has it only inside a
  // call to libatomic, and two builtin loads make a batch of distances a third slower.
  if (has_avx2) {
    using Pair [[gnu::vector_size(16), gnu::may_alias]] = u64;
    Words2 pair;
    asm("vmovdqa %1, %0" : "=x"(pair) : "m"(*reinterpret_cast<const Pair*>(words)));
    return pair;
  }
#endif
  return Words2{__atomic_load_n(words, __ATOMIC_RELAXED),
                __atomic_load_n(words + 1, __ATOMIC_RELAXED)};
}

template <class Row>
Row peek_row(const Row& row) {
  const auto* words = reinterpret_cast<const RowWord*>(&row);
  if constexpr (sizeof(Row) == sizeof(Words2)) {
    return std::bit_cast<Row>(peek_pair(words));
  } else {
    // Put together in registers, since a wide load would stall behind narrow stores.
    Words4 parts[sizeof(Row) / sizeof(Words4)];
#pragma GCC unroll 4
    for (Words4& part : parts) {
      part = __builtin_shufflevector(peek_pair(words), peek_pair(words + 2), 0, 1, 2, 3);
      words += 4;
    }
    return std::bit_cast<Row>(parts);
  }
}

/// For a row that no other thread writes.
template <class Row>
void poke_row(Row& row, const Row& value) {
#pragma GCC unroll 16
  for (u32 at = 0; at < sizeof(Row) / sizeof(u64); ++at) {
    __atomic_store_n(reinterpret_cast<RowWord*>(&row) + at,
                     reinterpret_cast<const RowWord*>(&value)[at], __ATOMIC_RELAXED);
  }
}

}  // namespace kleene::cpu
