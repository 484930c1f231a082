#include "graph/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>

#include "core/once.hpp"
#include "core/quoted.hpp"
#include "graph/name_table.hpp"
#include "kleene/error.hpp"

namespace kleene {

static_assert(Names::absent == NameSlots::absent);

struct Names::Index {
  /// Indexing a long list costs about as much as this many scans, which a one-off query is spared.
  static constexpr unsigned scans_allowed = 8;

  std::atomic<unsigned> scans{0};
  Once built;
  NameSlots slots;

  template <class List>
  void build(const List& list, u32 count) {
    built.run([&] {
      constexpr u32 lead = 16;
      slots.reserve(count);
      for (u32 number = 0; number < count; ++number) {
        if (number + lead < count) slots.prefetch(hash_name(list[number + lead]));
        slots.insert(hash_name(list[number]), number);
      }
    });
  }

  template <class List, class Name>
  std::optional<u32> find(const List& list, u32 count, Name name) {
    if (scans.load(std::memory_order_relaxed) < scans_allowed) {
      ++scans;
      for (u32 number = 0; number < count; ++number) {
        if (list[number] == name) return number;
      }
      return std::nullopt;
    }
    build(list, count);
    const u32 number =
        slots.find(hash_name(name), [&](u32 stored) { return list[stored] == name; });
    return number == absent ? std::nullopt : std::optional(number);
  }

  template <class List, class Name>
  void find_all(const List& list, u32 count, const std::vector<Hashed<Name>>& names, u32* numbers) {
    build(list, count);
    scans = scans_allowed;
    slots.find_all(list, std::span(names), numbers);
  }
};

Names::Names(u32 count, Storage storage) : count_(count), storage_(std::move(storage)) {
  if (!std::holds_alternative<Numbered>(storage_)) index_ = std::make_shared<Index>();
}

Names Names::copy_of(std::span<const std::string> texts, std::string_view what) {
  std::vector<u32> numbers(texts.size());
  Names names = number_all(texts, texts.size(), numbers.data());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (numbers[i] != i) {
      throw InputError(fmt::format("the {} {} is given twice", what, in_quotes(texts[i])));
    }
  }
  return names;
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
  if (const auto* texts = std::get_if<Texts>(&storage_)) return index_->find(*texts, count_, name);
  const std::optional<i64> value = canonical_integer(name);
  if (!value) return std::nullopt;
  if (const auto* integers = std::get_if<Integers>(&storage_)) {
    return index_->find(*integers, count_, *value);
  }
  const u64 number =
      static_cast<u64>(*value) - static_cast<u64>(std::get<Numbered>(storage_).first);
  return number < count_ ? std::optional(static_cast<u32>(number)) : std::nullopt;
}

std::vector<u32> Names::find_all(std::span<const std::string_view> names) const {
  std::vector<u32> numbers(names.size());
  if (!index_ || names.size() <= Index::scans_allowed) {
    std::ranges::transform(names, numbers.begin(),
                           [&](std::string_view name) { return find(name).value_or(absent); });
  } else if (const auto* texts = std::get_if<Texts>(&storage_)) {
    std::vector<Hashed<std::string_view>> hashed;
    for (const std::string_view name : names) hashed.push_back({name, hash_name(name)});
    index_->find_all(*texts, count_, hashed, numbers.data());
  } else {
    std::vector<Hashed<i64>> hashed;
    std::vector<std::size_t> no_integers;
    for (const std::string_view name : names) {
      const std::optional<i64> value = canonical_integer(name);
      if (!value) no_integers.push_back(hashed.size());
      hashed.push_back({value.value_or(0), hash_name(value.value_or(0))});
    }
    index_->find_all(std::get<Integers>(storage_), count_, hashed, numbers.data());
    for (const std::size_t place : no_integers) numbers[place] = absent;
  }
  return numbers;
}

}  // namespace kleene
