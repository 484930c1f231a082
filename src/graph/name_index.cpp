#include "graph/name_index.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace kleene {
namespace {

/// A handful of labels then seldom share a slot.
constexpr std::size_t least_slots = 256;

}  // namespace

NameIndex::NameIndex(std::size_t expected_texts) {
  const std::size_t size = std::bit_ceil(std::max(least_slots, expected_texts / 5 * 8));
  std::fill_n(slots_.extend(size), size, Slot{});
}

// In each round, every key still sought looks at one slot. Following a key's slots to their end
// would mispredict, and then wait alone for memory.
[[gnu::flatten]] void NameIndex::match_keys(std::span<NameKey> keys, u32* numbers) const {
  struct Search {
    u32 place;
    u32 at;
  };
  std::array<Search, NameGroup::capacity> searches;
  std::size_t count = 0;
  const std::span dense(dense_.data(), dense_.size());
  Slot* const slots = slots_.data();
  for (u32 place = 0; place < keys.size(); ++place) {
    NameKey& key = keys[place];
    if (key.is_integer() && key.low < dense.size()) {
      numbers[place] = observe(dense[key.low]);
    } else {
      key.hash = hash_of(key.low, key.high);
      searches[count++] = {place, static_cast<u32>(home(key.hash))};
      __builtin_prefetch(slots + home(key.hash));
    }
  }
  const auto mask = static_cast<u32>(slots_.size() - 1);
  while (count != 0) {
    for (const auto [place, at] : std::span(searches.data(), std::exchange(count, 0))) {
      Slot& slot = slots[at];
      const u32 number = numbers[place] = observe(slot.number);
      const u64 difference =
          (observe(slot.low) ^ keys[place].low) | (observe(slot.high) ^ keys[place].high);
      const u32 goes_on = static_cast<u32>(number != absent) & static_cast<u32>(difference != 0);
      const u32 next = (at + goes_on) & mask;
      __builtin_prefetch(slots + next);
      searches[count] = {place, next};
      count += goes_on;
    }
  }
}

void NameIndex::find_all(NameGroup& group, StoredTexts stored, u32* numbers) const {
  match_keys({group.keys.data(), group.size}, numbers);
  const std::span longs(group.longs.data(), group.long_count);
  for (const auto& [place, text] : longs) {
    if (numbers[place] != absent) __builtin_prefetch(&stored.offsets[numbers[place]]);
  }
  for (const auto& [place, text] : longs) {
    if (numbers[place] == absent) continue;
    const std::string_view found = stored[numbers[place]];
    __builtin_prefetch(found.data());
    // A comparison loads whole vectors, which may reach a little further than the text.
    __builtin_prefetch(found.data() + std::max<std::size_t>(found.size(), 32) - 1);
  }
  for (const auto& [place, text] : longs) {
    if (numbers[place] != absent && stored[numbers[place]] != text) {
      numbers[place] = find(group.keys[place], text, stored);
    }
  }
}

void NameIndex::make_room(const NameKey& key, u32 number) {
  if (could_be_dense(key, number)) {
    widen_dense(key.low);
  } else {
    double_slots();
  }
}

void NameIndex::widen_dense(u64 name) {
  const std::size_t before = dense_.size();
  const std::size_t added = std::bit_ceil(std::max<u64>(name + 1, 256)) - before;
  std::fill_n(dense_.extend(added), added, absent);
  if (!sparse_integers_) return;
  for (const Slot& slot : slots_.items()) {
    if (is_dense({slot.low, slot.high})) dense_[slot.low] = slot.number;
  }
}

// In place, so that the table is never held twice. Each slot moves to about twice its place, so
// going down from the top it lands among those that have moved. The few that would not, wait.
[[gnu::flatten]] void NameIndex::double_slots() {
  constexpr std::size_t stretch = least_slots;
  const std::size_t before = slots_.size();
  slots_.extend(before);
  std::vector<Slot> waiting;
  std::size_t cleared = slots_.size();
  for (std::size_t first = before; first != 0;) {
    first -= stretch;
    std::array<Slot, stretch> moving;
    std::size_t count = 0;
    for (const Slot& slot : slots_.items().subspan(first, stretch)) {
      moving[count] = slot;
      count += slot.number != absent ? 1 : 0;
    }
    const std::size_t lowest = std::max(first, 2 * first - std::min(2 * first, stretch));
    std::fill(&slots_[lowest], slots_.data() + std::exchange(cleared, lowest), Slot{});
    for (const Slot& slot : std::span(moving.data(), count)) {
      std::size_t at = home(hash_of(slot.low, slot.high));
      if (at < lowest) at = slots_.size();
      while (at < slots_.size() && slots_[at].number != absent) ++at;
      (at < slots_.size() ? slots_[at] : waiting.emplace_back()) = slot;
    }
  }
  filled_ -= waiting.size();
  for (const Slot& slot : waiting) insert(hashed({slot.low, slot.high}), slot.number);
}

}  // namespace kleene
