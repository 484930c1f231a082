#pragma once

#include "backend/cpu/search.hpp"

namespace kleene::cpu {

/// The hops of each bit lane to each slot, or to each target, as a row for each binary digit.
/// Nothing is cleared ahead of use, so memory is touched only as far and as deep as a search gets.
template <class Row>
class LaneLevels {
 public:
  LaneLevels(Arena& arena, const SearchSpec& spec)
      : column_count_(spec.target_room != 0 ? spec.target_room : spec.slot_count),
        digits_(arena.uninitialised<Row>(
            spec.levels ? column_count_ * std::bit_width(spec.slot_count) : 0)),
        columns_(arena.filled<u32>(spec.target_room != 0 ? spec.slot_count : 0)) {}

  void start(const Job& job) {
    depth_ = 0;
    if (columns_.empty() || !job.targets) return;
    targets_ = *job.targets;
    for (u32 column = 0; column < targets_.size(); ++column)
      columns_[targets_[column].node] = column;
  }

  /// True if `level` takes one more digit, which must then be cleared in the slots seen so far.
  bool deepen(u32 level) {
    if (u64{level} >> depth_ == 0) return false;
    ++depth_;
    return true;
  }

  void clear_top_digit(Slot slot) {
    if (is_kept(slot)) digit_of(slot, depth_ - 1) = {};
  }

  /// The lanes `fresh` join those that had seen the slot `before`.
  void write(Slot slot, const Row& before, const Row& fresh, u32 level) {
    if (!is_kept(slot)) return;
    const bool first = !before.any();
    for (u32 place = 0; place < depth_; ++place) {
      Row& digit = digit_of(slot, place);
      if (first) digit = {};
      if ((level >> place & 1) != 0) digit = digit | fresh;
    }
  }

  /// Calls `visit(bit, hops)` for the `lanes` of one word, which have all seen the slot.
  template <class Visit>
  void read(Slot slot, u32 word, u64 lanes, const Visit& visit) const {
    std::array<u64, 32> digits;
    for (u32 place = 0; place < depth_; ++place) digits[place] = digit_of(slot, place).word(word);
    for_each_bit(lanes, [&](u32 bit) {
      u64 hops = 0;
      for (u32 place = 0; place < depth_; ++place) hops |= (digits[place] >> bit & 1) << place;
      visit(bit, static_cast<i64>(hops));
    });
  }

 private:
  /// A column left by an earlier batch does not point back at the slot.
  bool is_kept(Slot slot) const {
    return columns_.empty() ||
           (columns_[slot] < targets_.size() && targets_[columns_[slot]].node == slot);
  }

  Row& digit_of(Slot slot, u32 place) const {
    return digits_[place * column_count_ + (columns_.empty() ? slot : columns_[slot])];
  }

  u64 column_count_;
  std::span<Row> digits_;
  /// Each target's place among the targets. Empty if every slot is kept.
  std::span<u32> columns_;
  std::span<const Target> targets_;
  u32 depth_ = 0;
};

}  // namespace kleene::cpu
