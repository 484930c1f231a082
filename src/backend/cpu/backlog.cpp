#include "backend/cpu/backlog.hpp"

#include "core/vector_isa.hpp"

namespace kleene::cpu {

void Throttle::open() {
  if (watching()) std::ranges::fill(expanded_, 0);
  total_ = recent_ = repeats_ = 0;
  share_ = 1;
}

void Throttle::note(const Frontier& frontier) {
  total_ += frontier.size();
  if (!watching()) return;
  for (const Slot slot : frontier.queue()) {
    repeats_ += test_bit(expanded_.data(), slot);
    expanded_[slot / 64] |= bit_of(slot);
  }
  if (!frontier.is_queue()) {
    vectorised([&] {
      for (u64 word = 0; word < expanded_.size(); ++word) {
        repeats_ += std::popcount(expanded_[word] & frontier.bits()[word]);
        expanded_[word] |= frontier.bits()[word];
      }
    });
  }
  recent_ += frontier.size();
  // A large heap costs as much as expanding each slot several times.
  const u64 bearable = (recent_ - repeats_) * (frontier.size() > 1024 ? 8 : 1) / 2;
  if (repeats_ <= bearable + expanded_.size()) return;
  share_ = engaged() ? share_ / 8 : 1.0 / 256;
  std::ranges::fill(expanded_, 0);
  recent_ = repeats_ = 0;
}

}  // namespace kleene::cpu
