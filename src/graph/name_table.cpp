#include "graph/name_table.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>
#include <mutex>

#include "kleene/error.hpp"
#include "kleene/types.hpp"

namespace kleene {
namespace {

constexpr u32 absent = NameSlots::absent;
/// How many names ahead each step of a look-up is prefetched.
constexpr std::size_t lead = 16;
/// So many names are looked up at a time: their slots stay in the cache, and a lock is held
/// briefly.
constexpr std::size_t step = 1024;

}  // namespace

void NameBatch::add(std::string_view name) {
  const bool may_be_integer = !name.empty() && name[0] <= '9' && name[0] >= '-';
  const i64 key = may_be_integer ? canonical_integer(name).value_or(text_key) : text_key;
  keys_.push_back(key);
  if (key == text_key) texts_.push_back({name, hash_name(name)});
}

void NameTable::find_known(NameBatch& batch) const {
  sharing_->asked_early = true;
  if (batch.texts_.size() != batch.size() || !sharing_->mostly_known) return;
  batch.known_.resize(batch.size());
  std::vector<NameBatch::Text> others;
  std::array<u32, step> found{};
  for (std::size_t first = 0; first < batch.size(); first += step) {
    const std::span known(&batch.known_[first], std::min(step, batch.size() - first));
    const std::shared_lock lock(sharing_->growing);
    short_names_.find_all({&batch.texts_[first], known.size()}, known.data());
    others.clear();
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (known[i] == absent) others.push_back(batch.texts_[first + i]);
    }
    slots_.find_all(stored_texts(), std::span<const NameBatch::Text>(others), found.data());
    std::size_t next = 0;
    for (u32& number : known) {
      if (number == absent) number = found[next++];
    }
  }
}

void NameTable::number(const NameBatch& batch, u32* numbers) {
  std::ranges::copy(batch.known_, numbers);
  const bool looked = !batch.known_.empty();
  if (looked && std::ranges::count(batch.known_, absent) == 0) return;

  const std::scoped_lock lock(sharing_->growing);
  const u32 before = count_;
  if (!holds_texts_ && !batch.texts_.empty()) switch_to_texts();
  if (!holds_texts_) {
    number_integers(batch.keys_, numbers);
  } else if (looked) {
    number_new_texts(batch.texts_, numbers);
  } else if (batch.texts_.size() == batch.size()) {
    number_texts(batch.texts_, numbers);
  } else {
    number_spelled(batch.keys_, batch.texts_.data(), numbers);
  }
  const bool mostly_known =
      sharing_->asked_early && holds_texts_ && count_ - before < batch.size() / 8;
  if (mostly_known) short_names_.catch_up(stored_texts(), count_);
  sharing_->mostly_known = mostly_known;
}

Names NameTable::finish() {
  short_names_ = {};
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

Names::Texts NameTable::stored_texts() const {
  return {{offsets_.items(), nullptr}, {bytes_.items(), nullptr}};
}

void NameTable::number_texts(std::span<const NameBatch::Text> names, u32* numbers) {
  for (std::size_t first = 0; first < names.size(); first += step) {
    const auto some = names.subspan(first, std::min(step, names.size() - first));
    slots_.find_all(stored_texts(), some, numbers + first);
    number_new_texts(some, numbers + first);
  }
}

// A name that was absent may have come up since.
void NameTable::number_new_texts(std::span<const NameBatch::Text> names, u32* numbers) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (numbers[i] != absent) continue;
    const NameBatch::Text& text = names[i];
    numbers[i] =
        slots_.find(text.hash, [&](u32 stored) { return stored_texts()[stored] == text.name; });
    if (numbers[i] != absent) continue;
    numbers[i] = next_number();
    bytes_.append(text.name);
    offsets_.push_back(bytes_.size());
    slots_.insert(text.hash, numbers[i]);
  }
}

void NameTable::number_spelled(std::span<const i64> keys, const NameBatch::Text* texts,
                               u32* numbers) {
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
      spelled.push_back({text, hash_name(text)});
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
