#include "graph/names.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>

#include "core/once.hpp"
#include "core/parallel.hpp"
#include "graph/name_table.hpp"

namespace kleene {
namespace {

static_assert(Names::absent == NameIndex::absent);

/// Items of a list that repay a thread.
constexpr u64 grain = 1 << 16;

StoredTexts stored_texts(const Names& names) {
  const auto* texts = std::get_if<Names::Texts>(&names.storage());
  return texts != nullptr ? StoredTexts{texts->offsets.data(), texts->bytes.data()} : StoredTexts{};
}

/// Calls `use` on the texts or integers of a list that is not `Numbered`.
template <class Use>
void with_list(const Names& names, const Use& use) {
  if (const auto* texts = std::get_if<Names::Texts>(&names.storage())) return use(*texts);
  use(std::get<Names::Integers>(names.storage()));
}

/// Seeks some of `list` among the `indexed` names, and calls `use(place, key, number)` for each.
template <class List, class Use>
void seek(const List& list, u64 begin, u64 end, const NameIndex& index, const Names& indexed,
          const Use& use) {
  NameGroup group;
  std::array<u32, NameGroup::capacity> numbers{};
  for (u64 first = begin; first < end; first += group.size) {
    group.clear();
    for (u64 i = first; i < std::min(end, first + NameGroup::capacity); ++i) group.add(list[i]);
    index.find_all(group, stored_texts(indexed), numbers.data());
    for (u32 i = 0; i < group.size; ++i) use(first + i, group.keys[i], numbers[i]);
  }
}

template <class List, class Name>
std::optional<u32> scan(const List& list, u32 count, Name name) {
  for (u32 number = 0; number < count; ++number) {
    if (list[number] == name) return number;
  }
  return std::nullopt;
}

}  // namespace

class Names::Index {
 public:
  /// Indexing a long list costs as much as many scans, so a few queries are spared it.
  bool spares(unsigned scans) {
    constexpr unsigned allowed = 10;
    return scans_ < allowed && (scans_ += scans) <= allowed;
  }

  const NameIndex& of(const Names& names) {
    built_.run([&] {
      NameIndex& index = index_.emplace(names.all_integers() ? 0 : names.size());
      with_list(names, [&](const auto& list) {
        seek(list, 0, names.size(), index, names, [&](u64 place, const NameKey& key, u32 found) {
          const auto number = static_cast<u32>(place);
          // Only a forged file repeats a name.
          if (found != absent) return;
          if (!index.has_room(key, number)) index.make_room(key, number);
          index.insert(key, number);
        });
      });
      scans_ = ~0U / 2;
    });
    return *index_;
  }

 private:
  std::atomic<unsigned> scans_ = 0;
  Once built_;
  std::optional<NameIndex> index_;
};

Names::Names(u32 count, Storage storage) : count_(count), storage_(std::move(storage)) {
  if (!std::holds_alternative<Numbered>(storage_)) index_ = std::make_shared<Index>();
}

std::string_view Names::view(u32 index, Scratch& scratch) const {
  if (const auto* texts = std::get_if<Texts>(&storage_)) return (*texts)[index];
  const auto* integers = std::get_if<Integers>(&storage_);
  const i64 value =
      integers != nullptr ? (*integers)[index] : std::get<Numbered>(storage_).first + index;
  return {scratch, std::to_chars(scratch, scratch + sizeof scratch, value).ptr};
}

std::string Names::operator[](u32 index) const {
  Scratch scratch;
  return std::string(view(index, scratch));
}

std::optional<u32> Names::find(std::string_view name) const {
  if (index_ && !index_->spares(1)) {
    const NameIndex& index = index_->of(*this);
    const u32 number =
        index.find(index.hashed(NameKey::of(name, name_seed())), name, stored_texts(*this));
    return number == absent ? std::nullopt : std::optional(number);
  }
  if (const auto* texts = std::get_if<Texts>(&storage_)) return scan(*texts, count_, name);
  const std::optional<i64> value = canonical_integer(name);
  if (!value) return std::nullopt;
  if (const auto* integers = std::get_if<Integers>(&storage_))
    return scan(*integers, count_, *value);
  const u64 number =
      static_cast<u64>(*value) - static_cast<u64>(std::get<Numbered>(storage_).first);
  return number < count_ ? std::optional(static_cast<u32>(number)) : std::nullopt;
}

std::vector<u32> Names::find_all(std::span<const std::string_view> names) const {
  std::vector<u32> numbers(names.size());
  if (!index_ || names.size() <= 2) {
    std::ranges::transform(names, numbers.begin(),
                           [&](std::string_view name) { return find(name).value_or(absent); });
  } else if (names.size() < std::min(count_ / 16, 1U << 14) && index_->spares(2)) {
    // The few are indexed instead, which fits the cache, and the long list is sought in them.
    NameTable table;
    const Array<u32> places = number_all(table, names, names.size(), 1);
    const Names few = table.finish();
    const NameIndex& index = few.index_->of(few);
    std::vector<u32> found(few.size(), absent);
    with_list(*this, [&](const auto& list) {
      parallel_for(count_, grain, 0, [&](u64 begin, u64 end) {
        seek(list, begin, end, index, few, [&](u64 number, const NameKey&, u32 place) {
          if (place != absent) found[place] = static_cast<u32>(number);
        });
      });
    });
    std::ranges::transform(places, numbers.begin(), [&](u32 place) { return found[place]; });
  } else {
    seek(names, 0, names.size(), index_->of(*this), *this,
         [&](u64 place, const NameKey&, u32 number) { numbers[place] = number; });
  }
  return numbers;
}

}  // namespace kleene
