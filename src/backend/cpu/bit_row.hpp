#pragma once

#include <array>
#include <type_traits>

#include "backend/cpu/bitmap.hpp"
#include "backend/cpu/shared_row.hpp"

namespace kleene::cpu {

/// One bit for each of `64 * words` lanes, held in as few vector registers as will do.
template <u32 words>
class alignas(words < 8 ? 8 * words : 64) BitRow {
 public:
  /// From words of any alignment.
  static BitRow load(const void* from) {
    BitRow row;
#pragma GCC unroll 4
    for (u32 at = 0; at < words / part_words; ++at) {
      Part part;
      __builtin_memcpy(&part, static_cast<const char*>(from) + at * sizeof(Part), sizeof(Part));
      row.parts_[at] = part;
    }
    return row;
  }

  u64 word(u32 at) const { return parts_[at / part_words][at % part_words]; }
  void set_word(u32 at, u64 bits) { parts_[at / part_words][at % part_words] = bits; }
  void set(u32 lane) { set_word(lane / 64, word(lane / 64) | bit_of(lane)); }

  BitRow operator|(const BitRow& other) const {
    return combine(other, [](Part& own, const Part& part) { own |= part; });
  }
  BitRow operator&(const BitRow& other) const {
    return combine(other, [](Part& own, const Part& part) { own &= part; });
  }
  BitRow operator^(const BitRow& other) const {
    return combine(other, [](Part& own, const Part& part) { own ^= part; });
  }
  BitRow without(const BitRow& other) const {
    return combine(other, [](Part& own, const Part& part) { own &= ~part; });
  }

  /// Joins `other` in while other threads may do the same.
  void join_atomically(const BitRow& other) {
    for (u32 at = 0; at < words; ++at) {
      if (other.word(at) != 0)
        __atomic_fetch_or(reinterpret_cast<RowWord*>(parts_) + at, other.word(at),
                          __ATOMIC_RELAXED);
    }
  }

  bool any() const {
    Part all{};
    for (const Part& part : parts_) all |= part;
    u64 bits = 0;
    for (u32 at = 0; at < part_words; ++at) bits |= all[at];
    return bits != 0;
  }

  u32 count() const {
    u32 total = 0;
    for (u32 at = 0; at < words; ++at) total += std::popcount(word(at));
    return total;
  }

  template <class Visit>
  void for_each_lane(const Visit& visit) const {
    for (u32 at = 0; at < words; ++at)
      for_each_bit(word(at), [&](u32 bit) { visit(at * 64 + bit); });
  }

  void prefetch() const {
    for (u32 at = 0; at < words; at += 8) fetch_soon(&parts_[at / part_words]);
  }

 private:
  static constexpr u32 part_words = words < 4 ? words : 4;
  using Part = std::conditional_t<words == 2, Words2, Words4>;

  template <class Operation>
  BitRow combine(const BitRow& other, const Operation& operation) const {
    BitRow row;
#pragma GCC unroll 4
    for (u32 at = 0; at < words / part_words; ++at) {
      row.parts_[at] = parts_[at];
      operation(row.parts_[at], other.parts_[at]);
    }
    return row;
  }

  Part parts_[words / part_words]{};
};

/// Counts the rows in which each lane is set, at one carry-save addition a row. Place `k` holds a
/// row of weight `2^k`, and a second one while bit `k` of the number of rows is set.
template <class Row>
class LaneCounter {
 public:
  void add(const Row& row) {
    Row carry = row;
    u32 place = 0;
    for (; (rows_ >> place & 1) != 0; ++place) {
      const Row odd = sums_[place] ^ spares_[place];
      const Row both = sums_[place] & spares_[place];
      sums_[place] = odd ^ carry;
      carry = both | (odd & carry);
    }
    spares_[place] = carry;
    ++rows_;
  }

  /// Calls `add(lane, count)` for shares of each lane's count, and starts again from 0.
  template <class Add>
  void drain(const Add& add) {
    for (u32 place = 0; rows_ >> place != 0; ++place) {
      const auto add_place = [&](u32 lane) { add(lane, u64{1} << place); };
      sums_[place].for_each_lane(add_place);
      if ((rows_ >> place & 1) != 0) spares_[place].for_each_lane(add_place);
      sums_[place] = {};
    }
    rows_ = 0;
  }

 private:
  std::array<Row, 33> sums_{};
  std::array<Row, 33> spares_{};
  u64 rows_ = 0;
};

}  // namespace kleene::cpu
