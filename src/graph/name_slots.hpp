#pragma once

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
