// Numbers names in order of first appearance. That order makes the numbering serial, so all else
// (telling integers from text, hashing, finding the texts that have a number already) is done
// beforehand, on any thread, in a `NameBatch`.
#pragma once

#include <atomic>
#include <limits>
#include <memory>
#include <shared_mutex>
#include <string_view>
#include <vector>

#include "core/growing_array.hpp"
#include "graph/name_slots.hpp"
#include "graph/names.hpp"
#include "graph/short_names.hpp"

namespace kleene {

/// Names waiting for their numbers. The texts must outlive it.
class NameBatch {
 public:
  void add(std::string_view name);
  /// Adds the decimal text of `name`, which is not the least `i64`.
  void add_integer(i64 name) { keys_.push_back(name); }

  std::size_t size() const { return keys_.size(); }
  void clear() {
    keys_.clear();
    texts_.clear();
    known_.clear();
  }

 private:
  friend class NameTable;

  using Text = Hashed<std::string_view>;
  /// The key of a name that is the next of `texts_`. Any other key is the integer that it spells.
  static constexpr i64 text_key = std::numeric_limits<i64>::min();

  std::vector<i64> keys_;
  std::vector<Text> texts_;
  /// Each name's number or `absent`, if `find_known` has looked.
  std::vector<u32> known_;
};

/// Holds integers until the first name that is not one, and texts from then on.
class NameTable {
 public:
  /// Writes the number of each name of `batch`, giving new names the next ones.
  void number(const NameBatch& batch, u32* numbers);
  /// Takes most of that work off `number`. Any threads may call it, even while that runs.
  void find_known(NameBatch& batch) const;

  u32 size() const { return count_; }
  bool holds_texts() const { return holds_texts_; }
  /// The names so far, unless they are texts.
  std::span<const i64> integers() const { return integers_.items(); }
  Names finish();

 private:
  void number_integers(std::span<const i64> names, u32* numbers);
  u32 number_sparse(i64 name, u32 hash);
  void widen_dense(i64 name);
  void number_texts(std::span<const NameBatch::Text> names, u32* numbers);
  void number_new_texts(std::span<const NameBatch::Text> names, u32* numbers);
  Names::Texts stored_texts() const;
  void number_spelled(std::span<const i64> keys, const NameBatch::Text* texts, u32* numbers);
  void switch_to_texts();
  u32 next_number();

  struct Sharing {
    std::shared_mutex growing;
    std::atomic<bool> asked_early = false;
    /// The last batch had few new texts, so looking early will not be in vain.
    std::atomic<bool> mostly_known = false;
  };

  std::unique_ptr<Sharing> sharing_ = std::make_unique<Sharing>();
  u32 count_ = 0;
  NameSlots slots_;

  GrowingArray<i64> integers_;
  /// The number of each small integer, or `absent`. It grows while it would stay well filled.
  Array<u32> dense_;

  bool holds_texts_ = false;
  GrowingArray<u64> offsets_;
  GrowingArray<char> bytes_;
  ShortNames short_names_;
};

/// Numbers `texts` in order of first appearance, and returns the distinct ones.
template <class Texts>
Names number_all(const Texts& texts, std::size_t count, u32* numbers) {
  constexpr std::size_t batch_size = 1 << 14;
  NameTable table;
  NameBatch batch;
  for (std::size_t first = 0; first < count; first += batch_size) {
    batch.clear();
    for (std::size_t i = first; i < std::min(count, first + batch_size); ++i) batch.add(texts[i]);
    table.number(batch, numbers + first);
  }
  return table.finish();
}

}  // namespace kleene
