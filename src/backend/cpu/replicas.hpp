#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "backend/cpu/arena.hpp"
#include "backend/cpu/bitmap.hpp"

namespace kleene::cpu {

/// A copy of the values for each of a few threads. Between chiplets a cache line that two threads
/// write costs more than memory does, so in a wide round each thread lowers its own copy and logs
/// it, and then replays the others' logs. Thread 0 has the original.
template <class Value>
class Replicas {
 public:
  /// Every thread replays every change, which stops paying in a larger team.
  static constexpr unsigned most_threads = 4;

  Replicas(Arena& arena, std::span<Value> original, u64 slot_count, unsigned threads) {
    if (threads < 2 || threads > most_threads) return;
    const u64 room = slot_count / threads;
    for (unsigned worker = 0; worker < threads; ++worker) {
      copies_.push_back({worker == 0 ? original : arena.uninitialised<Value>(slot_count),
                         arena.uninitialised<Slot>(room), arena.uninitialised<Value>(room)});
    }
  }

  bool available() const { return !copies_.empty(); }
  /// The copies equal the original, but for the logs.
  bool current() const { return current_; }
  Value* values(unsigned worker) const { return copies_[worker].values.data(); }
  void abandon() { current_ = false; }

  void refresh(Team team) {
    if (std::exchange(current_, true)) return;
    team.each([&](unsigned worker) {
      if (worker != 0) std::ranges::copy(copies_[0].values, values(worker));
    });
  }

  void log(unsigned worker, const Slot* slots, const Value* offers, u32 count) {
    Copy& own = copies_[worker];
    if (own.logged + count <= own.slots.size()) {
      std::copy_n(slots, count, own.slots.data() + own.logged);
      std::copy_n(offers, count, own.offers.data() + own.logged);
    }
    own.logged += count;
  }

  /// Calls `join(worker, slots, offers, count)` with blocks of what the others have changed.
  template <class Join>
  void replay(Team team, const Join& join) {
    const auto overflowed = [](const Copy& copy) { return copy.logged > copy.slots.size(); };
    // Without a whole log, the original takes in whole copies, and they are made again from it.
    current_ = std::ranges::none_of(copies_, overflowed);
    (current_ ? team : Team{}).each([&](unsigned worker) {
      constexpr u64 block = 1024;
      std::array<Slot, block> slots;
      std::array<Value, block> offers;
      for (const Copy& other : copies_) {
        if (&other == &copies_[worker]) continue;
        const u64 total = current_ ? other.logged : other.values.size();
        for (u64 first = 0; first < total; first += block) {
          const u64 count = std::min(block, total - first);
          std::copy_n((current_ ? other.offers : other.values).data() + first, count,
                      offers.data());
          if (current_) {
            std::copy_n(other.slots.data() + first, count, slots.data());
          } else {
            std::iota(slots.begin(), slots.end(), static_cast<Slot>(first));
          }
          join(worker, slots.data(), offers.data(), static_cast<u32>(count));
        }
      }
    });
    for (Copy& copy : copies_) copy.logged = 0;
  }

 private:
  struct alignas(64) Copy {
    std::span<Value> values;
    std::span<Slot> slots;
    std::span<Value> offers;
    u64 logged = 0;
  };

  std::vector<Copy> copies_;
  bool current_ = false;
};

}  // namespace kleene::cpu
