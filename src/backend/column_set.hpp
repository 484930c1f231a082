// A set of numbers as the tiles of its bitmap that are not empty: a bit a number where it is dense,
// and nothing for what it skips.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "portable/types.hpp"

namespace kleene {

struct Tile {
  static constexpr u32 columns = 256;

  u64 index = 0;
  std::array<u64, columns / 64> words{};

  bool empty() const { return (words[0] | words[1] | words[2] | words[3]) == 0; }
  void add(const Tile& other) {
    for (std::size_t at = 0; at < words.size(); ++at) words[at] |= other.words[at];
  }
  void remove(const Tile& other) {
    for (std::size_t at = 0; at < words.size(); ++at) words[at] &= ~other.words[at];
  }
  void intersect(const Tile& other) {
    for (std::size_t at = 0; at < words.size(); ++at) words[at] &= other.words[at];
  }
  bool operator==(const Tile&) const = default;

  /// In rising order.
  template <class Visit>
  void for_each(Visit&& visit) const {
    auto first = static_cast<u32>(index * columns);
    for (u64 word : words) {
      for (; word != 0; word &= word - 1) visit(first + static_cast<u32>(std::countr_zero(word)));
      first += 64;
    }
  }
};

template <class Iterator, class Key>
Iterator gallop(Iterator at, Iterator end, u64 key, Key key_of) {
  std::ptrdiff_t step = 1;
  for (; step < end - at && at[step].*key_of < key; step *= 2) at += step;
  return std::ranges::lower_bound(at + 1, at + std::min(step, end - at), key, {}, key_of);
}

/// The first item from `at` on whose key is `key` or more, in time that follows the distance.
template <class Iterator, class Key>
[[gnu::always_inline]] inline Iterator seek(Iterator at, Iterator end, u64 key, Key key_of) {
  return at == end || (*at).*key_of >= key ? at : gallop(at, end, key, key_of);
}

class ColumnSet {
 public:
  std::span<const Tile> tiles() const { return tiles_; }
  bool empty() const { return tiles_.empty(); }
  u64 bytes() const { return tiles_.capacity() * sizeof(Tile); }
  u64 size() const;
  bool includes(const ColumnSet& other) const;
  bool operator==(const ColumnSet&) const = default;

  void clear() { tiles_.clear(); }
  /// Both take what lies in the last tile or above it, and is not empty.
  void append(u32 column) { append(column / 64, u64{1} << column % 64); }
  void append(u32 word, u64 bits) {
    constexpr u32 words = Tile::columns / 64;
    if (tiles_.empty() || tiles_.back().index != word / words) tiles_.push_back({word / words});
    tiles_.back().words[word % words] |= bits;
  }
  /// Above the last tile, and not empty.
  void append(const Tile& tile) { tiles_.push_back(tile); }

  void add(const ColumnSet& other);
  void assign_difference(const ColumnSet& kept, const ColumnSet& removed);
  void assign_intersection(const ColumnSet& one, const ColumnSet& other);

  /// In rising order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Tile& tile : tiles_) tile.for_each(visit);
  }

 private:
  /// By rising index.
  std::vector<Tile> tiles_;
};

/// A set, and what else must match for two to count as the same.
struct TaggedSet {
  TaggedSet() = default;
  explicit TaggedSet(const ColumnSet& columns, u64 own_tag = 0);

  const ColumnSet* set = nullptr;
  u64 tag = 0;
  u64 hash = 0;
};

/// For each item, the place of the first that is the same, or where hashes collide its own.
std::vector<u32> first_equals(std::span<const TaggedSet> items);

}  // namespace kleene
