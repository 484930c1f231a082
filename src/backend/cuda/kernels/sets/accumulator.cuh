// A warp's dense bitmap of all columns, through which sparse rows are united and merged.
#pragma once

#include "backend/cuda/kernels/memory.cuh"
#include "backend/cuda/kernels/sets/parameters.cuh"
#include "backend/cuda/kernels/warp.cuh"

namespace kleene::device::sets {

inline Row load(const Row& row) { return bits_as<Row>(*reinterpret_cast<const u64*>(&row)); }
inline void store(Row& row, Row value) { *reinterpret_cast<u64*>(&row) = bits_as<u64>(value); }

inline u32 warp_or(u32 bits) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(all_lanes, bits);
#else
  return warp_reduce(bits, [](u32 a, u32 b) { return a | b; });
#endif
}

/// All lanes call each member together. It is all zeros between uses.
class Accumulator {
 public:
  Accumulator(const Parameters& p, u32* words) : p_(p), words_(words) {}

  bool out_of_room() const { return out_of_room_; }

  void add(Word word) {
    if (word.bits == 0) return;
    atomicOr(words_ + word.index, word.bits);
    stripes_ |= 1U << (word.index >> p_.stripe_shift);
  }

  /// The same row in every lane.
  void add(Row row) { add_words(row, lane_id(), 32); }

  /// A row from each lane.
  void add_each(Row row) {
    const bool is_long = row.count > 16;
    if (!is_long) add_words(row, 0, 1);
    for (u32 lanes = warp_ballot(is_long); lanes != 0; lanes &= lanes - 1) {
      add(bits_as<Row>(from_lane(bits_as<u64>(row), __ffs(lanes) - 1)));
    }
  }

  /// Returns whether anything is left.
  bool remove(Row row) {
    if (!warp_any(stripes_ != 0)) return false;
    __syncwarp();
    for (u32 at = lane_id(); at < row.count; at += 32) {
      const Word word = p_.arena[row.first + at];
      cell(word.index) = cell(word.index) & ~word.bits;
    }
    return count() != 0;
  }

  /// A bit for each word that is not empty, by its index modulo 32, as of the last `remove`.
  u32 residues() const { return residues_; }

  /// Returns `row` with everything added, and is left empty. New words go last, by rising index.
  Row move_into(Row row) {
    __syncwarp();
    for (u32 at = lane_id(); at < row.count; at += 32) {
      Word& word = p_.arena[row.first + at];
      const u32 bits = take(word.index);
      if (bits != 0) word.bits |= bits;
    }
    const u32 total = row.count + count();
    const bool fits = total <= (1U << row.room) / 2 || relocate(row, total);
    for_each_index([&](u32 index) {
      const u32 bits = index < p_.word_count ? take(index) : 0;
      const u32 filled = fits ? warp_ballot(bits != 0) : 0;
      if (fits && bits != 0) {
        p_.arena[row.first + row.count + __popc(filled & lanes_below())] = {index, bits};
      }
      row.count += __popc(filled);
    });
    stripes_ = 0;
    __syncwarp();
    return row;
  }

 private:
  /// Atomics on global memory pass by the L1, and so must the reads that follow them.
  volatile u32& cell(u32 index) const { return words_[index]; }

  u32 take(u32 index) const {
    const u32 bits = cell(index);
    if (bits != 0) cell(index) = 0;
    return bits;
  }

  /// Four loads are in flight before the first is used.
  void add_words(Row row, u32 at, u32 stride) {
    const Word* words = p_.arena + row.first;
    for (const u32 size = row.count; at < size; at += 4 * stride) {
      Word loaded[4];
      for (u32 k = 0; k < 4; ++k) {
        loaded[k] = at + k * stride < size ? words[at + k * stride] : Word{};
      }
      for (const Word word : loaded) add(word);
    }
  }

  /// A word for each lane, through the stripes that are marked. The last may lie past the end.
  template <class Visit>
  void for_each_index(Visit visit) const {
    for (u32 rest = stripes_; rest != 0; rest &= rest - 1) {
      const u32 begin = (__ffs(rest) - 1) << p_.stripe_shift;
      const u32 end = least(begin + (1U << p_.stripe_shift), p_.word_count);
      for (u32 first = begin; first < end; first += 32) visit(first + lane_id());
    }
  }

  /// Of the words that are not empty. The lanes now agree on the stripes that hold them.
  u32 count() {
    __syncwarp();
    stripes_ = warp_or(stripes_);
    u32 filled = 0;
    u32 stripes = 0;
    for_each_index([&](u32 index) {
      if (index >= p_.word_count || cell(index) == 0) return;
      ++filled;
      stripes |= 1U << (index >> p_.stripe_shift);
    });
    stripes_ = warp_or(stripes);
    residues_ = warp_ballot(filled != 0);
    return warp_sum(filled);
  }

  /// The old words stay as they are, for the warps that are reading them.
  bool relocate(Row& row, u32 total) {
    const u32 room = 33 - __clz(total - 1);
    const u64 size = u64{1} << (room - 1);
    auto* used = reinterpret_cast<unsigned long long*>(&p_.progress->arena_used);
    const u64 first = from_lane(lane_id() == 0 ? atomicAdd(used, size) : 0, 0);
    if (first + size > p_.arena_words) {
      out_of_room_ = true;
      return false;
    }
    for (u32 at = lane_id(); at < row.count; at += 32) {
      p_.arena[first + at] = p_.arena[row.first + at];
    }
    row.first = first;
    row.room = room;
    return true;
  }

  const Parameters& p_;
  u32* words_;
  /// Those that this lane has touched.
  u32 stripes_ = 0;
  u32 residues_ = 0;
  bool out_of_room_ = false;
};

}  // namespace kleene::device::sets
