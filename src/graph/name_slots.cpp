#include "graph/name_slots.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <random>
#include <utility>

namespace kleene {
namespace {

u64 hash_seed() {
  static const u64 seed = std::random_device()();
  return seed;
}

}  // namespace

std::optional<i64> canonical_integer(std::string_view text) {
  i64 value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  if (text[text[0] == '-' ? 1 : 0] == '0' && text.size() > 1) return std::nullopt;
  return value;
}

u32 hash_name(std::string_view name) {
  return static_cast<u32>(XXH3_64bits_withSeed(name.data(), name.size(), hash_seed()));
}

u32 hash_name(i64 name) {
  return static_cast<u32>(XXH3_64bits_withSeed(&name, sizeof name, hash_seed()));
}

void NameSlots::insert(u32 hash, u32 number) {
  if (++count_ * 2 > slots_.size()) reserve(count_);
  place({hash, number});
}

void NameSlots::reserve(std::size_t names) {
  const std::size_t size = std::bit_ceil(std::max<std::size_t>(names * 2, 16));
  if (size <= slots_.size()) return;
  const Array<Slot> old = std::exchange(slots_, Array<Slot>::uninitialised(size));
  std::ranges::fill(slots_, Slot{0, absent});
  for (const Slot slot : old) {
    if (slot.number != absent) place(slot);
  }
}

void NameSlots::place(Slot slot) {
  std::size_t at = home(slot.hash);
  while (slots_[at].number != absent) at = (at + 1) & (slots_.size() - 1);
  slots_[at] = slot;
}

}  // namespace kleene
