#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>

#include "portable/types.hpp"

namespace kleene {

/// Steps through the bytes of a `Block` that may end a field: the separator, quotes, and control
/// characters up to the carriage return. They are found 32 bytes at a time, so no field waits for
/// the search of the one before.
class Marks {
 public:
  Marks(const char* at, char separator) : window_(at), separator_(separator), found_(search()) {}

  const char* next() {
    for (; found_ == 0; found_ = search()) window_ += 32;
    const char* const mark = window_ + std::countr_zero(found_);
    found_ &= found_ - 1;
    return mark;
  }

 private:
  using Bytes [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = u8;

  u32 search() const { return search(window_) | search(window_ + 16) << 16; }
  u32 search(const char* at) const {
    const Bytes bytes = *reinterpret_cast<const Bytes*>(at);
    const auto marked = (bytes == static_cast<u8>(separator_)) | (bytes == '"') | (bytes <= '\r');
#ifdef __SSE2__
    return static_cast<u32>(_mm_movemask_epi8(std::bit_cast<__m128i>(marked)));
#else
    u32 bits = 0;
    for (int i = 0; i < 16; ++i) bits |= static_cast<u32>(marked[i] & 1) << i;
    return bits;
#endif
  }

  const char* window_;
  char separator_;
  u32 found_;
};

}  // namespace kleene
