// From names to their numbers. With millions of ids every look-up misses the cache, so this is a
// table of our own: most names take one miss, and a group of them takes its misses together.
#pragma once

#include <array>
#include <atomic>
#include <span>
#include <string_view>

#include "core/growing_array.hpp"
#include "graph/name_key.hpp"

namespace kleene {

/// The texts that an index has numbered, laid out as in `Names::Texts`. Only long ones are read.
struct StoredTexts {
  const u64* offsets = nullptr;
  const char* bytes = nullptr;

  std::string_view operator[](u32 number) const {
    return {bytes + offsets[number], offsets[number + 1] - offsets[number]};
  }
};

/// Names to be sought together. The texts must outlive it.
struct NameGroup {
  static constexpr u32 capacity = 1024;
  struct Long {
    u32 place;
    std::string_view text;
  };

  u32 size = 0;
  u32 long_count = 0;
  u64 seed = name_seed();
  std::array<NameKey, capacity> keys;
  std::array<Long, capacity> longs;

  void add(i64 name) { keys[size++] = NameKey::of(name); }
  [[gnu::always_inline]] void add(std::string_view name) {
    const NameKey key = NameKey::of(name, seed);
    if (key.is_long()) longs[long_count++] = {size, name};
    keys[size++] = key;
  }
  void clear() { size = long_count = 0; }
};

/// Any threads may find names while one inserts, but none while it makes room. A number is stored
/// last and with release, so a finder that sees it also sees its key, and its stored text.
class NameIndex {
 public:
  static constexpr u32 absent = ~0U;

  explicit NameIndex(std::size_t expected_texts = 0);

  /// The methods below take keys that have been through this or `find_all`.
  NameKey hashed(NameKey key) const { return {key.low, key.high, hash_of(key.low, key.high)}; }
  void find_all(NameGroup& group, StoredTexts stored, u32* numbers) const;
  /// `text` is needed only if the key is long.
  u32 find(const NameKey& key, std::string_view text, StoredTexts stored) const {
    if (is_dense(key)) return observe(dense_[key.low]);
    for (std::size_t at = home(key.hash);; at = after(at)) {
      Slot& slot = slots_[at];
      const u32 number = observe(slot.number);
      if (number == absent) return absent;
      if (slot.low != key.low || slot.high != key.high) continue;
      if (!key.is_long() || stored[number] == text) return number;
    }
  }
  /// Unless it is inlined early, GCC finds it free of effects and drops its calls.
  [[gnu::always_inline]] void prefetch(const NameKey& key) const {
    if (is_dense(key)) return __builtin_prefetch(&dense_[key.low]);
    __builtin_prefetch(&slots_[home(key.hash)]);
    __builtin_prefetch(&slots_[after(home(key.hash) + 2)]);
  }

  bool has_room(const NameKey& key, u32 number) const {
    return is_dense(key) || (!could_be_dense(key, number) && filled_ < most_filled());
  }
  void make_room(const NameKey& key, u32 number);
  /// The name must be absent, and have room.
  void insert(const NameKey& key, u32 number) {
    if (is_dense(key)) return publish(dense_[key.low], number);
    std::size_t at = home(key.hash);
    while (slots_[at].number != absent) at = after(at);
    publish(slots_[at].low, key.low);
    publish(slots_[at].high, key.high);
    publish(slots_[at].number, number);
    ++filled_;
    sparse_integers_ |= key.is_integer();
  }

 private:
  struct Slot {
    u64 low = 0;
    u32 high = 0;
    u32 number = absent;
  };

  template <class Word>
  static Word observe(Word& word) {
    return std::atomic_ref(word).load(std::memory_order_acquire);
  }
  template <class Word>
  static void publish(Word& word, Word value) {
    std::atomic_ref(word).store(value, std::memory_order_release);
  }

  bool is_dense(const NameKey& key) const { return key.is_integer() && key.low < dense_.size(); }
  /// While the array would stay well filled.
  static bool could_be_dense(const NameKey& key, u32 names) {
    return key.is_integer() && key.low < u64{8} * names + (1U << 18);
  }
  std::size_t most_filled() const { return slots_.size() / 8 * 5; }
  /// The top bits, so that doubling keeps the slots in order.
  std::size_t home(u32 hash) const { return (hash * slots_.size()) >> 32; }
  std::size_t after(std::size_t at) const { return (at + 1) & (slots_.size() - 1); }
  u32 hash_of(u64 low, u32 high) const {
    const std::array<u64, 2> words{low, high};
    return static_cast<u32>(XXH3_64bits_withSeed(words.data(), sizeof words, seed_));
  }
  void match_keys(std::span<NameKey> keys, u32* numbers) const;
  void widen_dense(u64 name);
  void double_slots();

  u64 seed_ = name_seed();
  /// The number of each small natural number.
  GrowingArray<u32> dense_;
  GrowingArray<Slot> slots_;
  /// Finders read the members above all the time, so what the inserter writes has its own line.
  alignas(64) std::size_t filled_ = 0;
  bool sparse_integers_ = false;
};

}  // namespace kleene
