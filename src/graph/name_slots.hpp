#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string_view>

#include "core/array.hpp"
#include "portable/types.hpp"

namespace kleene {

/// The integer that prints as exactly `text`: "7" and "-7", but not "007", "+7" or "-0".
std::optional<i64> canonical_integer(std::string_view text);

/// Seeded afresh in each process, so that no file can be made to collide. No result depends on
/// them.
u32 hash_name(std::string_view name);
u32 hash_name(i64 name);

inline bool same_name(i64 a, i64 b) { return a == b; }

/// `memcmp` loads whole vectors, and so would wait for a cache line that the text does not reach.
inline bool same_name(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_in = [&]<class Word>(Word differences) {
    for (std::size_t at = 0; at < size; at += sizeof(Word)) {
      std::array<Word, 2> words{};
      std::memcpy(&words[0], a.data() + std::min(at, size - sizeof(Word)), sizeof(Word));
      std::memcpy(&words[1], b.data() + std::min(at, size - sizeof(Word)), sizeof(Word));
      differences |= words[0] ^ words[1];
    }
    return differences == 0;
  };
  if (size >= sizeof(u64)) return same_in(u64{});
  return size >= sizeof(u32) ? same_in(u32{}) : same_in(u8{});
}

template <class Name>
struct Hashed {
  Name name;
  u32 hash;
};

/// A hash table from names to their numbers, which leaves the names where they are. It is our own
/// because a reader must prefetch slots: with millions of ids, each look-up misses the cache.
class NameSlots {
 public:
  static constexpr u32 absent = ~0U;

  /// `is_match(number)` compares the name sought with a stored one.
  template <class IsMatch>
  u32 find(u32 hash, const IsMatch& is_match) const {
    for (std::size_t at = home(hash);; at = (at + 1) & (slots_.size() - 1)) {
      const Slot slot = slots_[at];
      if (slot.number == absent || (slot.hash == hash && is_match(slot.number))) return slot.number;
    }
  }
  /// Finds names among `stored`, a `Names::Texts` or a list of integers. A look-up reads a slot,
  /// then an item, then a text's bytes, so a group of names takes each step together.
  template <class List, class Name>
  void find_all(const List& stored, std::span<const Hashed<Name>> names, u32* numbers) const {
    constexpr std::size_t group = 64;
    constexpr bool texts = std::is_same_v<Name, std::string_view>;
    for (std::size_t first = 0; first < names.size(); first += group) {
      const std::size_t end = std::min(first + group, names.size());
      for (std::size_t i = first; i < end; ++i) prefetch(names[i].hash);
      for (std::size_t i = first; i < end; ++i) {
        const u32 likely = numbers[i] = guess(names[i].hash);
        if (likely == absent) continue;
        if constexpr (texts) {
          __builtin_prefetch(&stored.offsets[likely]);
        } else {
          __builtin_prefetch(&stored[likely]);
        }
      }
      if constexpr (texts) {
        for (std::size_t i = first; i < end; ++i) {
          if (numbers[i] == absent) continue;
          const std::string_view text = stored[numbers[i]];
          __builtin_prefetch(text.data());
          __builtin_prefetch(text.data() + text.size());
        }
      }
      for (std::size_t i = first; i < end; ++i) {
        const auto is_match = [&](u32 number) { return same_name(stored[number], names[i].name); };
        if (numbers[i] != absent && !is_match(numbers[i]))
          numbers[i] = find(names[i].hash, is_match);
      }
    }
  }
  /// The name must not be present.
  void insert(u32 hash, u32 number);
  void reserve(std::size_t names);

  void prefetch(u32 hash) const { __builtin_prefetch(&slots_[home(hash)]); }
  /// What `find` will most likely give, without reading any name.
  u32 guess(u32 hash) const {
    return find(hash, [](u32) { return true; });
  }

  NameSlots() { reserve(1); }

 private:
  struct Slot {
    u32 hash;
    u32 number;
  };

  /// The top bits, so that growing moves the slots in order.
  std::size_t home(u32 hash) const { return (hash * slots_.size()) >> 32; }
  void place(Slot slot);

  Array<Slot> slots_;
  std::size_t count_ = 0;
};

}  // namespace kleene
