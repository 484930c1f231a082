// The few instructions that CUDA C++ has no name for without the toolkit's headers.
#pragma once

#include "portable/types.hpp"

namespace kleene::device {

/// Orders every earlier write of this block, as seen through a block barrier, before the addition.
inline u32 add_release(u32* word, u32 amount) {
  u32 old;
  asm volatile("atom.add.release.gpu.u32 %0, [%1], %2;"
               : "=r"(old)
               : "l"(word), "r"(amount)
               : "memory");
  return old;
}

/// Also drops this multiprocessor's L1, so that plain loads after it see other blocks' writes.
inline u32 load_acquire(const u32* word) {
  u32 value;
  asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  return value;
}

inline void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

inline u64 cycle_count() { return clock64(); }

}  // namespace kleene::device
