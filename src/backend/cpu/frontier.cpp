#include "backend/cpu/frontier.hpp"

namespace kleene::cpu {

void Frontier::add(std::span<const Slot> slots, bool shared) {
  for (const Slot slot : queue_.append(slots, shared))
    add_to(bits_[slot / 64], bit_of(slot), shared);
}

void Frontier::to_bitmap(Team team) {
  // Threads that set bits at random would mostly wait for each other's cache lines.
  if (team.size < 8) team = {};
  team = team.for_work(queue().size());
  team.share(queue().size(), chunk_slots, [&](u64 begin, u64 end, unsigned) {
    for (const Slot slot : queue().subspan(begin, end - begin)) {
      add_to(bits_[slot / 64], bit_of(slot), team.size > 1);
    }
  });
  mapped_ = size();
  queue_.resize(0);
}

void Frontier::to_queue(Team team) {
  if (is_queue() || size() > queue_.capacity()) return;
  team = team.for_work(size());
  for_bitmap_chunks(
      team, [&](std::span<const Slot> slots, unsigned) { queue_.append(slots, team.size > 1); });
  fill(team, bits_, u64{0});
  mapped_ = 0;
}

void Frontier::clear(Team team) {
  if (!is_queue()) fill(team, bits_, u64{0});
  mapped_ = 0;
  queue_.resize(0);
}

}  // namespace kleene::cpu
