// Sets of slots that are a queue while they are small and a bitmap once they are not.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "backend/cpu/arena.hpp"
#include "backend/cpu/bitmap.hpp"

namespace kleene::cpu {

/// The most slots that are handed to an operator at once.
inline constexpr u64 chunk_slots = 1024;

class SlotQueue {
 public:
  SlotQueue(Arena& arena, u64 capacity) : room_(arena.uninitialised<Slot>(capacity)) {}

  /// Returns those that did not fit.
  std::span<const Slot> append(std::span<const Slot> slots, bool shared) {
    const u64 at = std::min<u64>(add_to<u64>(offered_, slots.size(), shared), room_.size());
    const u64 fitting = std::min<u64>(slots.size(), room_.size() - at);
    std::copy_n(slots.data(), fitting, room_.data() + at);
    return slots.subspan(fitting);
  }

  /// Those that fitted.
  std::span<Slot> slots() const { return room_.first(std::min<u64>(offered_, room_.size())); }
  u64 offered() const { return offered_; }
  u64 capacity() const { return room_.size(); }
  bool overflowed() const { return offered_ > room_.size(); }
  void resize(u64 count) { offered_ = count; }

 private:
  std::span<Slot> room_;
  /// On a line of its own, since every thread adds to it.
  alignas(64) u64 offered_ = 0;
};

/// The slots that a round works on. Each lies either in the queue or in the bitmap.
class Frontier {
 public:
  Frontier(Arena& arena, u64 slot_count, u64 capacity)
      : queue_(arena, capacity), bits_(arena.filled<u64>(words_for(slot_count))) {}

  u64 size() const { return queue_.offered() + mapped_; }
  bool is_queue() const { return mapped_ == 0 && !queue_.overflowed(); }
  std::span<const Slot> queue() const { return queue_.slots(); }
  std::span<u64> bits() const { return bits_; }

  /// None of `slots` is a member yet.
  void add(std::span<const Slot> slots, bool shared);
  /// Takes note of `count` members that the caller has set in `bits()`.
  void add_mapped(u64 count, bool shared) { add_to(mapped_, count, shared); }
  void to_bitmap(Team team);
  /// Does nothing if the members would not fit.
  void to_queue(Team team);
  void clear(Team team);

  /// Calls `visit(slot)` on at least one member, and on about one in `stride`.
  template <class Visit>
  void sample(u64 stride, const Visit& visit) const {
    for (u64 at = 0; at < queue().size(); at += stride) visit(queue()[at]);
    if (is_queue()) return;
    for (u64 word = first_bit(bits_) / 64; word < bits_.size(); word += stride)
      for_each_bit(bits_[word], [&](u32 bit) { visit(static_cast<Slot>(word * 64 + bit)); });
  }

  /// Calls `body(slots, worker)` on chunks of the members.
  template <class Body>
  void for_chunks(Team team, const Body& body) const {
    team.share(queue().size(), team.grain(queue().size(), chunk_slots),
               [&](u64 begin, u64 end, unsigned worker) {
                 body(queue().subspan(begin, end - begin), worker);
               });
    if (!is_queue()) for_bitmap_chunks(team, body);
  }

 private:
  template <class Body>
  void for_bitmap_chunks(Team team, const Body& body) const {
    team.share(bits_.size(), team.grain(bits_.size(), 128),
               [&](u64 word, u64 end, unsigned worker) {
                 std::array<Slot, chunk_slots> slots;
                 while (word < end) {
                   Slot* last = slots.data();
                   for (; word < end && last <= slots.data() + chunk_slots - 64; ++word)
                     last = list_bits(bits_[word], word, last);
                   if (last != slots.data())
                     body(std::span<const Slot>(slots.data(), last), worker);
                 }
               });
  }

  SlotQueue queue_;
  std::span<u64> bits_;
  /// Members in the bitmap, besides those that overflowed the queue.
  u64 mapped_ = 0;
};

}  // namespace kleene::cpu
