#include "graph/name_table.hpp"

#include <fmt/core.h>

#include <charconv>
#include <mutex>

#include "core/in_order.hpp"
#include "core/quoted.hpp"
#include "kleene/error.hpp"
#include "kleene/types.hpp"

namespace kleene {

Names NameTable::finish() {
  index_ = NameIndex();
  const u32 count = std::exchange(count_, 0);
  if (!std::exchange(holds_texts_, false)) return {count, integers_.finish()};
  return {count, Names::Texts{offsets_.finish(), bytes_.finish()}};
}

template <class T>
T* NameTable::extend(GrowingArray<T>& array, std::size_t count) {
  if (array.has_room(count)) return array.extend(count);
  const std::scoped_lock lock(moving_);
  return array.extend(count);
}

inline void NameTable::store_text(std::string_view text) {
  std::ranges::copy(text, extend(bytes_, text.size()));
  *extend(offsets_, 1) = bytes_.size();
}

void NameTable::store_digits(i64 name) {
  Names::Scratch digits;
  store_text({digits, std::to_chars(digits, digits + sizeof digits, name).ptr});
}

void NameTable::switch_to_texts() {
  holds_texts_ = true;
  *extend(offsets_, 1) = 0;
  for (const i64 name : integers_.finish()) store_digits(name);
}

inline u32 NameTable::add(const NameKey& key, std::string_view long_text) {
  if (count_ == max_node_count) {
    throw InputError(fmt::format("more than {} distinct ids or labels", max_node_count));
  }
  if (!key.is_integer()) {
    if (!holds_texts_) switch_to_texts();
    store_text(key.is_long() ? long_text : key.short_text());
  } else if (holds_texts_) {
    store_digits(static_cast<i64>(key.low));
  } else {
    integers_.push_back(static_cast<i64>(key.low));
  }
  if (!index_.has_room(key, count_)) {
    const std::scoped_lock lock(moving_);
    index_.make_room(key, count_);
  }
  index_.insert(key, count_);
  return count_++;
}

void NameBatch::find_known() {
  const std::size_t first = numbers_.size();
  u32* const numbers = numbers_.extend(group_.size);
  {
    const std::shared_lock lock(table_.moving_);
    table_.index_.find_all(group_, table_.stored(), numbers);
  }
  const std::span found(numbers, group_.size);
  if (const auto count = static_cast<std::size_t>(std::ranges::count(found, NameIndex::absent));
      count != 0) {
    // With no branch on which names are new: each is written, and a known one then overwritten.
    Unknown* next = unknown_.extend(count);
    for (std::size_t i = 0, kept = 0; kept < count; ++i) {
      next[kept] = {group_.keys[i], first + i};
      kept += found[i] == NameIndex::absent ? 1 : 0;
    }
    for (const auto& [place, text] : std::span(group_.longs.data(), group_.long_count)) {
      if (found[place] == NameIndex::absent) unknown_texts_.push_back(text);
    }
  }
  group_.clear();
}

std::span<const u32> NameBatch::take_numbers() {
  constexpr std::size_t lead = 32;
  find_known();
  const std::span<const Unknown> unknown = unknown_.items();
  const std::string_view* next_text = unknown_texts_.data();
  for (std::size_t i = 0; i < unknown.size(); ++i) {
    if (i + lead < unknown.size()) table_.index_.prefetch(unknown[i + lead].key);
    const auto& [key, place] = unknown[i];
    const std::string_view text = key.is_long() ? *next_text++ : std::string_view();
    // It may have come up since it was sought.
    const u32 number = table_.index_.find(key, text, table_.stored());
    numbers_[place] = number != NameIndex::absent ? number : table_.add(key, text);
  }
  const std::span<const u32> numbers = numbers_.items();
  numbers_.clear();
  unknown_.clear();
  unknown_texts_.clear();
  return numbers;
}

void number_rows(NameTable& table, std::size_t rows, unsigned threads,
                 const std::function<void(NameBatch&, std::size_t, std::size_t)>& add,
                 const std::function<void(std::size_t, std::span<const u32>)>& take) {
  constexpr std::size_t piece = 1 << 14;
  std::size_t next = 0;
  InOrder::run(rows > piece ? threads : 1, [&](InOrder& order) {
    NameBatch batch(table);
    std::size_t begin = 0;
    order.work([&] { return (begin = std::exchange(next, next + piece)) < rows; },
               [&] { add(batch, begin, std::min(begin + piece, rows)); },
               [&] { take(begin, batch.take_numbers()); });
  });
}

void require_distinct(NameTable& table, std::span<const u32> numbers, std::string_view what) {
  for (std::size_t place = 0; place < numbers.size(); ++place) {
    if (numbers[place] == place) continue;
    throw InputError(
        fmt::format("the {} {} is given twice", what, in_quotes(table.finish()[numbers[place]])));
  }
}

}  // namespace kleene
