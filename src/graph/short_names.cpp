#include "graph/short_names.hpp"

#include <algorithm>

namespace kleene {
namespace {

/// They then take 128 MiB.
constexpr u32 most_names = 1 << 21;

}  // namespace

u16 ShortNames::tag_of(const Hashed<std::string_view>& text) {
  return static_cast<u16>(text.hash << 5 | text.name.size());
}

void ShortNames::catch_up(const Names::Texts& texts, u32 count) {
  count = std::min(count, most_names);
  if (count > lines_.size()) {
    lines_ = {};
    lines_ = Array<Line>::uninitialised(std::min(count + count / 2, most_names));
    std::ranges::fill(lines_, Line{});
    seen_ = 0;
  }
  for (; seen_ < count; ++seen_) {
    const std::string_view name = texts[seen_];
    if (name.size() > sizeof(Entry::bytes)) continue;
    const u32 hash = hash_name(name);
    Line& line = line_of(hash);
    Entry& entry = line[line[0].number == NameSlots::absent ? 0 : 1];
    if (entry.number != NameSlots::absent) continue;
    entry = {seen_, tag_of({name, hash})};
    std::ranges::copy(name, entry.bytes.begin());
  }
}

void ShortNames::find_all(std::span<const Hashed<std::string_view>> names, u32* numbers) const {
  constexpr std::size_t lead = 32;
  for (std::size_t i = 0; i < names.size(); ++i) {
    numbers[i] = NameSlots::absent;
    const auto& [name, hash] = names[i];
    if (name.size() > sizeof(Entry::bytes)) continue;
    if (i + lead < names.size()) __builtin_prefetch(&line_of(names[i + lead].hash));
    const u16 tag = tag_of(names[i]);
    const Line& line = line_of(hash);
    const Entry& entry = line[line[1].tag == tag ? 1 : 0];
    if (entry.tag == tag && same_name(name, {entry.bytes.data(), name.size()})) {
      numbers[i] = entry.number;
    }
  }
}

}  // namespace kleene
