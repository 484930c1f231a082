#pragma once

#include "backend/cpu/frontier.hpp"

namespace kleene::cpu {

/// The slots whose value has changed since they last passed it on. The bitmap always holds them
/// all; the queue lists them too until it overflows.
class Worklist {
 public:
  Worklist(Arena& arena, u64 slot_count, u64 capacity)
      // Past a few members in each word, the bitmap is the quicker to scan, and gives them sorted.
      : queue_(arena, std::min(capacity, slot_count / 32 + chunk_slots)),
        bits_(arena.filled<u64>(words_for(slot_count))) {}

  u64 size() const { return queue_.offered(); }

  /// Takes repeats, and overwrites `slots`.
  void add(Slot* slots, u32 count, bool shared) {
    count = claim_bits(bits_.data(), slots, count, shared);
    if (count != 0) queue_.append({slots, count}, shared);
  }

  /// The new members that one pull has found.
  struct Batch {
    Batch() {}  // NOLINT(modernize-use-equals-default): leaves the slots uninitialised
    std::array<Slot, chunk_slots + 1> slots;
    u32 count = 0;
  };

  /// For a pull, whose thread has the head's word of the bitmap to itself.
  void add_owned(Slot head, Batch& batch) {
    batch.slots[batch.count] = head;
    batch.count += 1 - test_bit(bits_.data(), head);
    bits_[head / 64] |= bit_of(head);
  }

  void flush(const Batch& batch, bool shared) {
    if (batch.count != 0) queue_.append({batch.slots.data(), batch.count}, shared);
  }

  /// Calls `visit(slot)` on at least one member and about `wanted`, spread evenly.
  template <class Visit>
  void sample(u64 wanted, const Visit& visit) const {
    const u64 stride = size() / wanted + 1;
    if (!queue_.overflowed()) {
      for (u64 at = 0; at < size(); at += stride) visit(queue_.slots()[at]);
      return;
    }
    const auto first = std::ranges::find_if(bits_, [](u64 word) { return word != 0; });
    for (u64 word = first - bits_.begin(); word < bits_.size(); word += stride) {
      for_each_bit(bits_[word], [&](u32 bit) { visit(static_cast<Slot>(word * 64 + bit)); });
    }
  }

  /// Moves the members that are `due(slot)` into an empty frontier.
  template <class Due>
  void select(Team team, Frontier& frontier, const Due& due) {
    if (queue_.overflowed()) {
      select_from_bitmap(team.for_work(size()), frontier, due);
    } else {
      select_from_queue(frontier, due);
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
      u64 count = 0;
      for (const Slot slot :
           waiting.subspan(begin, std::min(chunk_slots, waiting.size() - begin))) {
        const u64 take = due(slot);
        taken[count] = waiting[kept] = slot;
        count += take;
        kept += 1 - take;
      }
      for (u64 at = 0; at < count; ++at) bits_[taken[at] / 64] ^= bit_of(taken[at]);
      frontier.add({taken.data(), count}, false);
    }
    queue_.resize(kept);
  }

  template <class Due>
  void select_from_bitmap(Team team, Frontier& frontier, const Due& due) {
    team.share(bits_.size(), 256, [&](u64 begin, u64 end, unsigned) {
      u64 count = 0;
      for (u64 word = begin; word < end; ++word) {
        u64 taken = 0;
        for_each_bit(bits_[word], [&](u32 bit) {
          taken |= u64{due(static_cast<Slot>(word * 64 + bit))} << bit;
        });
        bits_[word] ^= taken;
        frontier.bits()[word] = taken;
        count += std::popcount(taken);
      }
      frontier.add_mapped(count, team.size > 1);
    });
    relist(size() - frontier.size());
  }

  /// Lists the `count` members again, if they fit.
  void relist(u64 count);

  SlotQueue queue_;
  std::span<u64> bits_;
};

}  // namespace kleene::cpu
