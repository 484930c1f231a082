#include "analysis/lane_lists.hpp"

#include <algorithm>
#include <bit>

#include "core/vector_isa.hpp"

namespace kleene {
namespace {

constexpr std::size_t piece_rows = 16384;

/// Swaps the two off-diagonal quarters of ever smaller squares.
void transpose_bits(std::array<u64, 64>& square) {
  u64 mask = 0xffff'ffff;
#pragma GCC unroll 6
  for (u32 half = 32; half != 0; half /= 2) {
    for (u32 base = 0; base < 64; base += 2 * half) {
      for (u32 at = base; at < base + half; ++at) {
        const u64 differ = (square[at] >> half ^ square[at + half]) & mask;
        square[at] ^= differ << half;
        square[at + half] ^= differ;
      }
    }
    mask ^= mask << half / 2;
  }
}

}  // namespace

void LaneLists::transpose() {
  vectorised([&] {
    for (auto& square : squares_) transpose_bits(square);
  });
}

void LaneLists::remove(u32 lane, NodeId node) {
  const auto found = std::ranges::lower_bound(nodes_, node);
  if (found == nodes_.end() || *found != node) return;
  const auto at = static_cast<std::size_t>(found - nodes_.begin());
  squares_[at / 64][lane] &= ~(u64{1} << at % 64);
}

u64 LaneLists::count(u32 lane) const {
  u64 total = 0;
  vectorised([&] {
    for (const auto& square : squares_) total += static_cast<u64>(std::popcount(square[lane]));
  });
  return total;
}

void LaneLists::emit(u32 lane, std::size_t query, Sink& sink) {
  buffer_.resize(piece_rows);
  vectorised([&] {
    NodeId* end = buffer_.data();
    for (std::size_t square = 0; square < squares_.size(); ++square) {
      const NodeId* nodes = &nodes_[square * 64];
      for (u64 bits = squares_[square][lane]; bits != 0; bits &= bits - 1) {
        *end++ = nodes[std::countr_zero(bits)];
      }
      const bool full = end + 64 > buffer_.data() + buffer_.size();
      if (full || (square + 1 == squares_.size() && end != buffer_.data())) {
        sink.rows({query, {buffer_.data(), end}});
        end = buffer_.data();
      }
    }
  });
}

}  // namespace kleene
