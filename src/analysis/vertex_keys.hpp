#pragma once

#include <vector>

#include "analysis/zeroed.hpp"
#include "portable/types.hpp"

namespace kleene {

/// The distances of some vertices, by place. It is cleared in time that follows their number.
class VertexKeys {
 public:
  /// Above every sum of weights.
  static constexpr i64 none = 0x7fff'ffff'ffff'ffff;

  void reset(std::size_t vertex_count) {
    for (const u32 place : known_) flipped_[place] = 0;
    known_.clear();
    ensure_zeros(flipped_, vertex_count);
  }
  i64 operator[](u32 place) const { return flipped_[place] ^ none; }
  void set(u32 place, i64 key) {
    if (flipped_[place] == 0) known_.push_back(place);
    flipped_[place] = key ^ none;
  }
  u64 bytes() const { return flipped_.size_bytes() + sizeof(u32) * known_.capacity(); }

 private:
  /// So that an untouched page holds `none`.
  Array<i64> flipped_;
  std::vector<u32> known_;
};

}  // namespace kleene
