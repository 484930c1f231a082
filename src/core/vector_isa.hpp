// Hot loops are compiled twice, for plain x86-64 and for AVX2, and one is picked at run time.
#pragma once

namespace kleene {

/// "avx2", or what every processor of this family has.
const char* vector_extension();

#ifdef __x86_64__
extern const bool has_avx2;

template <class Loop>
[[gnu::target("avx2,bmi,bmi2,popcnt,prfchw"), gnu::flatten, gnu::noinline]] void run_with_avx2(
    const Loop& loop) {
  loop();
}
#else
inline constexpr bool has_avx2 = false;
#endif

template <class Loop>
[[gnu::noinline]] void run_plainly(const Loop& loop) {
  loop();
}

/// Calls `loop()`, with all that it calls inlined and compiled for this processor.
template <class Loop>
void vectorised(const Loop& loop) {
#ifdef __x86_64__
  if (has_avx2) return run_with_avx2(loop);
#endif
  run_plainly(loop);
}

}  // namespace kleene
