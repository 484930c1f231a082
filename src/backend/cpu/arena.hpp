#pragma once

#include <algorithm>
#include <vector>

#include "backend/cpu/team.hpp"
#include "core/array.hpp"

namespace kleene::cpu {

template <class T>
void fill(const Team& team, std::span<T> items, const T& value) {
  team.share(items.size(), (u64{1} << 18) / sizeof(T), [&](u64 begin, u64 end, unsigned) {
    std::fill(items.data() + begin, items.data() + end, value);
  });
}

/// Owns the working memory of one search. An arena that only measures hands out empty spans, so a
/// footprint comes from the very code that allocates.
class Arena {
 public:
  Arena(Team team, bool measuring) : team_(team), measuring_(measuring) {}

  template <class T>
  std::span<T> uninitialised(u64 count) {
    bytes_ += count * sizeof(T);
    if (measuring_ || count == 0) return {};
    return {static_cast<T*>(blocks_.emplace_back(allocate_bytes(count, sizeof(T))).get()), count};
  }

  template <class T>
  std::span<T> filled(u64 count, const T& value = {}) {
    const std::span<T> items = uninitialised<T>(count);
    fill(team_, items, value);
    return items;
  }

  Team team() const { return team_; }
  u64 bytes() const { return bytes_; }

 private:
  Team team_;
  bool measuring_;
  u64 bytes_ = 0;
  std::vector<std::shared_ptr<void>> blocks_;
};

}  // namespace kleene::cpu
