#include "backend/cpu/backlog.hpp"

namespace kleene::cpu {

void Throttle::open() {
  if (watching()) std::ranges::fill(expanded_, 0);
  total_ = recent_ = repeats_ = 0;
  share_ = 1;
}

void Throttle::note(const Frontier& frontier) {
  total_ += frontier.size();
  if (!watching()) return;
  frontier.for_chunks({}, [&](std::span<const Slot> slots, unsigned) {
    std::array<Slot, chunk_slots> fresh;
    const auto count = static_cast<u32>(slots.size());
    repeats_ += count - claim_bits(expanded_.data(), slots.data(), count, fresh.data(), false);
  });
  recent_ += frontier.size();
  // A heap that outgrows the cache costs as much as expanding each slot several times.
  const u64 bearable = (recent_ - repeats_) * (frontier.size() > 1024 ? 10 : 1) / 2;
  if (repeats_ <= bearable + expanded_.size()) return;
  share_ = engaged() ? share_ / 8 : 1.0 / 256;
  std::ranges::fill(expanded_, 0);
  recent_ = repeats_ = 0;
}

}  // namespace kleene::cpu
