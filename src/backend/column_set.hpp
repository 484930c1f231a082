// A set of numbers as the tiles of its bitmap that are not empty: a bit a number where it is dense,
// and nothing for what it skips.
#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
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
  u64 hash() const;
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

/// Finds the sets that are the same. Any threads may use it at once.
class Twins {
 public:
  /// The `name` of an earlier set that is the same and has the same tag. If none is known, it is
  /// this one's: then `keep()` is called, and gives a copy that lasts as long as this object.
  template <class Keep>
  u32 first_like(const ColumnSet& set, u64 tag, u32 name, Keep keep) {
    const u64 hash = set.hash() + tag;
    const Known known = find(hash);
    if (known.set != nullptr && known.tag == tag && *known.set == set) return known.name;
    add(hash, {&keep(), tag, name});
    return name;
  }

  /// For a set that lasts itself.
  u32 first_like(const ColumnSet& set, u32 name) {
    return first_like(set, 0, name, [&]() -> const ColumnSet& { return set; });
  }

 private:
  struct Known {
    const ColumnSet* set = nullptr;
    u64 tag = 0;
    u32 name = 0;
  };

  Known find(u64 hash);
  void add(u64 hash, Known known);

  std::mutex mutex_;
  tsl::robin_map<u64, Known> known_;
};

}  // namespace kleene
