// The headers of this folder compile for the host and under NVRTC, so they include no library.
#pragma once

namespace kleene {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
using i64 = long;
static_assert(sizeof(u64) == 8, "Kleene needs an LP64 platform");

inline constexpr u32 no_node = ~0U;

template <class To, class From>
inline To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __CUDACC_RTC__
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

}  // namespace kleene
