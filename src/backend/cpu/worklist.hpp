#pragma once

#include "backend/cpu/frontier.hpp"
#include "core/vector_isa.hpp"

namespace kleene::cpu {

/// The slots whose value has changed since they last passed it on. The bitmap always holds them
/// all; the queue lists them too until it overflows.
class Worklist {
 public:
  Worklist(Arena& arena, u64 slot_count, u64 capacity)
      // The bitmap gives many members sooner, and sorted, since the whole team can scan it.
      : team_(arena.team()),
        queue_(arena, std::min(capacity, slot_count / 16 / std::max(team_.size, 2U) + chunk_slots)),
        bits_(arena.filled<u64>(words_for(slot_count))) {}

  u64 size() const { return queue_.offered(); }

  /// One thread's new members on their way to the queue, whose end all threads contend for.
  struct Batch {
    Batch() {}  // NOLINT(modernize-use-equals-default): leaves the slots uninitialised
    std::array<Slot, 3 * chunk_slots> slots;
    u32 count = 0;
  };

  void add(Slot slot) {
    if (claim_bits(bits_.data(), &slot, 1, &slot, false) != 0) queue_.append({&slot, 1}, false);
  }

  /// Takes up to two chunks, with repeats.
  void add(const Slot* slots, u32 count, Batch& batch, bool shared) {
    batch.count += claim_bits(bits_.data(), slots, count, &batch.slots[batch.count], shared);
    if (batch.count >= chunk_slots) flush(batch, shared);
  }

  /// For a pull, whose thread has the head's word of the bitmap to itself.
  void add_owned(Slot head, Batch& batch) {
    batch.slots[batch.count] = head;
    batch.count += 1 - test_bit(bits_.data(), head);
    bits_[head / 64] |= bit_of(head);
  }

  void flush(Batch& batch, bool shared) {
    if (batch.count != 0) queue_.append({batch.slots.data(), batch.count}, shared);
    batch.count = 0;
  }

  /// Calls `visit(slot)` on at least one member and about `wanted`, spread evenly.
  template <class Visit>
  void sample(u64 wanted, const Visit& visit) const {
    const u64 stride = size() / wanted + 1;
    if (!queue_.overflowed()) {
      for (u64 at = 0; at < size(); at += stride) visit(queue_.slots()[at]);
      return;
    }
    // Single bits, since the members of one word often have like values.
    for (u64 slot = first_bit(bits_); slot < bits_.size() * 64; slot += stride) {
      if (test_bit(bits_.data(), static_cast<Slot>(slot)) != 0) visit(static_cast<Slot>(slot));
    }
  }

  /// Moves the members that are due into an empty frontier. `due_for(worker)` gives the test of a
  /// slot.
  template <class Due>
  void select(Frontier& frontier, const Due& due_for) {
    if (queue_.overflowed()) {
      select_from_bitmap(team_.for_work(size() + bits_.size()), frontier, due_for);
    } else {
      vectorised([&] { select_from_queue(frontier, due_for(0)); });
    }
  }

  /// Moves all members into a frontier that has none of them.
  void drain(Frontier& frontier);

 private:
  template <class Due>
  void select_from_queue(Frontier& frontier, const Due& due) {
    const std::span<Slot> waiting = queue_.slots();
    std::array<Slot, chunk_slots> taken;
    u64 kept = 0;
    for (u64 begin = 0; begin < waiting.size(); begin += chunk_slots) {
      const std::span<const Slot> some =
          waiting.subspan(begin, std::min(chunk_slots, waiting.size() - begin));
      std::array<u8, chunk_slots> takes;
      const u64 size = some.size();
#pragma GCC unroll 4
      for (u64 at = 0; at < size; ++at) takes[at] = due(some[at]);
      u64 count = 0;
#pragma GCC unroll 4
      for (u64 at = 0; at < size; ++at) {
        taken[count] = waiting[kept + at - count] = some[at];
        count += takes[at];
      }
      kept += size - count;
      for (u64 at = 0; at < count; ++at) bits_[taken[at] / 64] ^= bit_of(taken[at]);
      frontier.add({taken.data(), count}, false);
    }
    queue_.resize(kept);
  }

  template <class Due>
  void select_from_bitmap(Team team, Frontier& frontier, const Due& due_for) {
    team.share(bits_.size(), 256, [&](u64 begin, u64 end, unsigned worker) {
      u64 count = 0;
      vectorised([&] {
        const auto due = due_for(worker);
        for (u64 word = begin; word < end; ++word) {
          u64 taken = 0;
          for_each_bit(bits_[word], [&](u32 bit) {
            taken |= u64{due(static_cast<Slot>(word * 64 + bit))} << bit;
          });
          if (taken == 0) continue;
          bits_[word] ^= taken;
          frontier.bits()[word] = taken;
          count += std::popcount(taken);
        }
      });
      frontier.add_mapped(count, team.size > 1);
    });
    relist(size() - frontier.size());
  }

  /// Lists the `count` members again, if they fit.
  void relist(u64 count);

  Team team_;
  SlotQueue queue_;
  std::span<u64> bits_;
};

}  // namespace kleene::cpu
