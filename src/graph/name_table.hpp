// Numbers names in order of first appearance. That order makes giving out numbers serial, so all
// else (making keys, finding the names that have a number already) is done beforehand, on any
// thread, by a `NameBatch`.
#pragma once

#include <functional>
#include <shared_mutex>
#include <string_view>

#include "core/growing_array.hpp"
#include "graph/attribute.hpp"
#include "graph/name_index.hpp"
#include "graph/names.hpp"

namespace kleene {

/// Holds integers until the first name that is not one, and texts from then on.
class NameTable {
 public:
  u32 size() const { return count_; }
  /// The names so far, or none if they are texts.
  std::span<const i64> integers() const { return integers_.items(); }
  /// Leaves this empty.
  Names finish();

 private:
  friend class NameBatch;

  StoredTexts stored() const { return {offsets_.data(), bytes_.data()}; }
  u32 add(const NameKey& key, std::string_view long_text);
  void store_text(std::string_view text);
  void store_digits(i64 name);
  void switch_to_texts();
  template <class T>
  T* extend(GrowingArray<T>& array, std::size_t count);

  NameIndex index_;
  /// Batches share it while they look names up. Growth that may move an array takes it alone.
  alignas(64) mutable std::shared_mutex moving_;
  alignas(64) u32 count_ = 0;
  bool holds_texts_ = false;
  GrowingArray<i64> integers_;
  GrowingArray<u64> offsets_;
  GrowingArray<char> bytes_;
};

/// One thread's names, on their way to their numbers. The texts must last until it has those.
class NameBatch {
 public:
  explicit NameBatch(NameTable& table) : table_(table) {}

  /// An integer stands for its decimal text.
  template <class Name>
  [[gnu::always_inline]] void add(const Name& name) {
    group_.add(name);
    if (group_.size == NameGroup::capacity) find_known();
  }
  /// Gives the new names the next numbers, and empties the batch. Returns the number of each name,
  /// valid until the next `add`. Only one of a table's batches may be doing this at a time.
  std::span<const u32> take_numbers();

 private:
  struct Unknown {
    NameKey key;
    std::size_t place;
  };

  void find_known();

  NameTable& table_;
  NameGroup group_;
  GrowingArray<u32> numbers_;
  GrowingArray<Unknown> unknown_;
  /// The texts of the long ones among those.
  GrowingArray<std::string_view> unknown_texts_;
};

/// Numbers the names of `rows` rows on `threads` threads (0 for every core). `add(batch, begin,
/// end)` adds those of some rows, and `take(begin, numbers)` is then given their numbers.
void number_rows(NameTable& table, std::size_t rows, unsigned threads,
                 const std::function<void(NameBatch&, std::size_t, std::size_t)>& add,
                 const std::function<void(std::size_t, std::span<const u32>)>& take);

/// The numbers of a list of texts or integers.
template <class List>
Array<u32> number_all(NameTable& table, const List& names, std::size_t count, unsigned threads) {
  const auto numbers = Array<u32>::uninitialised(count);
  number_rows(
      table, count, threads,
      [&](NameBatch& batch, std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) batch.add(names[i]);
      },
      [&](std::size_t begin, std::span<const u32> some) {
        std::ranges::copy(some, numbers.data() + begin);
      });
  return numbers;
}

/// A column as the numbers of its distinct values.
template <class List>
TextValues as_text_values(const List& names, std::size_t count, unsigned threads) {
  NameTable table;
  return {number_all(table, names, count, threads), table.finish()};
}

/// Parts numbers that were added as source, target, source, target.
inline void split_pairs(std::span<const u32> numbers, u32* sources, u32* targets) {
  for (std::size_t row = 0; row < numbers.size() / 2; ++row) {
    sources[row] = numbers[2 * row];
    targets[row] = numbers[2 * row + 1];
  }
}

/// Throws an `InputError` that names a `what` ("id", "label") unless the numbers are 0, 1, 2...
void require_distinct(NameTable& table, std::span<const u32> numbers, std::string_view what);

}  // namespace kleene
