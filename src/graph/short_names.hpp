#pragma once

#include <array>

#include "graph/name_slots.hpp"
#include "graph/names.hpp"

namespace kleene {

/// Copies of short names beside their numbers, so that finding one reads one cache line instead of
/// three. It keeps those that came first, the hubs among them, and that found room.
class ShortNames {
 public:
  /// Takes in those of the first `count` of `texts` that it has not seen.
  void catch_up(const Names::Texts& texts, u32 count);
  /// After a `catch_up`. Gives `NameSlots::absent` for a name that it has not kept.
  void find_all(std::span<const Hashed<std::string_view>> names, u32* numbers) const;

 private:
  struct Entry {
    u32 number = NameSlots::absent;
    /// The size, and some bits of the hash.
    u16 tag = 0;
    std::array<char, 26> bytes{};
  };
  using Line = std::array<Entry, 2>;

  static u16 tag_of(const Hashed<std::string_view>& text);
  Line& line_of(u32 hash) const { return lines_[(hash * lines_.size()) >> 32]; }

  Array<Line> lines_;
  u32 seen_ = 0;
};

}  // namespace kleene
