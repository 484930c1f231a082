#include "graph/name_table.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>

#include "kleene/error.hpp"
#include "kleene/types.hpp"

namespace kleene {
namespace {

constexpr u32 absent = NameSlots::absent;
/// How many names ahead each step of a look-up is prefetched.
constexpr std::size_t lead = 16;

/// A name, or a pair of offsets, often runs on into the next cache line.
void prefetch_two_lines(const void* at) {
  __builtin_prefetch(at);
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + 31));
}

}  // namespace

void NameBatch::add(std::string_view name) {
  const bool may_be_integer = !name.empty() && name[0] <= '9' && name[0] >= '-';
  const i64 key = may_be_integer ? canonical_integer(name).value_or(text_key) : text_key;
  keys_.push_back(key);
  if (key == text_key)
    texts_.push_back({name.data(), static_cast<u32>(name.size()), hash_name(name)});
}

void NameTable::number(const NameBatch& batch, u32* numbers) {
  if (!holds_texts_ && !batch.texts_.empty()) switch_to_texts();
  if (!holds_texts_) {
    number_integers(batch.keys_, numbers);
  } else if (batch.texts_.size() == batch.size()) {
    number_texts(batch.texts_, numbers);
  } else {
    number_spelled(batch.keys_, batch.texts_.data(), numbers);
  }
}

Names NameTable::finish() {
  slots_ = {};
  dense_ = {};
  if (holds_texts_) return {count_, Names::Texts{offsets_.finish(), bytes_.finish()}};
  return {count_, integers_.finish()};
}

void NameTable::number_integers(std::span<const i64> names, u32* numbers) {
  const auto is_dense = [&](i64 name) { return static_cast<u64>(name) < dense_.size(); };
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i + 2 * lead < names.size()) {
      const i64 far = names[i + 2 * lead];
      if (is_dense(far)) {
        __builtin_prefetch(&dense_[static_cast<u64>(far)]);
      } else {
        slots_.prefetch(hash_name(far));
        const u32 likely = slots_.guess(hash_name(names[i + lead]));
        if (likely != absent) __builtin_prefetch(&integers_[likely]);
      }
    }
    const i64 name = names[i];
    if (!is_dense(name)) {
      if (static_cast<u64>(name) >= u64{8} * count_ + (1U << 18)) {
        numbers[i] = number_sparse(name, hash_name(name));
        continue;
      }
      widen_dense(name);
    }
    u32& number = dense_[static_cast<u64>(name)];
    if (number == absent) {
      number = next_number();
      integers_.push_back(name);
    }
    numbers[i] = number;
  }
}

u32 NameTable::number_sparse(i64 name, u32 hash) {
  u32 number = slots_.find(hash, [&](u32 stored) { return integers_[stored] == name; });
  if (number == absent) {
    number = next_number();
    integers_.push_back(name);
    slots_.insert(hash, number);
  }
  return number;
}

void NameTable::widen_dense(i64 name) {
  dense_ = {};
  dense_ = Array<u32>::uninitialised(std::bit_ceil(std::max<u64>(static_cast<u64>(name) + 1, 256)));
  std::ranges::fill(dense_, absent);
  for (u32 number = 0; number < count_; ++number) {
    const auto stored = static_cast<u64>(integers_[number]);
    if (stored < dense_.size()) dense_[stored] = number;
  }
}

// A look-up reads a slot, then an offset, then the bytes: three misses, prefetched in turn.
void NameTable::number_texts(std::span<const NameBatch::Text> names, u32* numbers) {
  constexpr u32 fits_in_cache = 1 << 14;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (count_ > fits_in_cache && i + 3 * lead < names.size()) {
      slots_.prefetch(names[i + 3 * lead].hash);
      const u32 later = slots_.guess(names[i + 2 * lead].hash);
      if (later != absent) prefetch_two_lines(&offsets_[later]);
      const u32 sooner = slots_.guess(names[i + lead].hash);
      if (sooner != absent) prefetch_two_lines(&bytes_[offsets_[sooner]]);
    }
    const std::string_view name(names[i].bytes, names[i].size);
    u32 number = slots_.find(names[i].hash, [&](u32 stored) {
      const u64 begin = offsets_[stored];
      return name == std::string_view(bytes_.data() + begin, offsets_[stored + 1] - begin);
    });
    if (number == absent) {
      number = next_number();
      bytes_.append(name);
      offsets_.push_back(bytes_.size());
      slots_.insert(names[i].hash, number);
    }
    numbers[i] = number;
  }
}

void NameTable::number_spelled(std::span<const i64> keys, const NameBatch::Text* texts,
                               u32* numbers) {
  constexpr std::size_t step = 1024;
  std::vector<std::array<char, sizeof(Names::Scratch)>> digits(std::min(step, keys.size()));
  std::vector<NameBatch::Text> spelled;
  for (std::size_t first = 0; first < keys.size(); first += step) {
    spelled.clear();
    for (const i64 key : keys.subspan(first, std::min(step, keys.size() - first))) {
      if (key == NameBatch::text_key) {
        spelled.push_back(*texts++);
        continue;
      }
      auto& room = digits[spelled.size()];
      const std::string_view text(room.data(), std::to_chars(room.begin(), room.end(), key).ptr);
      spelled.push_back({text.data(), static_cast<u32>(text.size()), hash_name(text)});
    }
    number_texts(spelled, numbers + first);
  }
}

void NameTable::switch_to_texts() {
  const Array<const i64> integers = integers_.finish();
  holds_texts_ = true;
  count_ = 0;
  slots_ = {};
  dense_ = {};
  offsets_.push_back(0);
  std::vector<u32> unchanged(integers.size());
  number_spelled(integers, nullptr, unchanged.data());
}

u32 NameTable::next_number() {
  if (count_ == max_node_count) {
    throw InputError(fmt::format("more than {} distinct ids or labels", max_node_count));
  }
  return count_++;
}

}  // namespace kleene
