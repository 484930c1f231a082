#include "backend/cpu/worklist.hpp"

#include <utility>

namespace kleene::cpu {

void Worklist::drain(Frontier& frontier) {
  if (queue_.overflowed()) {
    team_.for_work(bits_.size() / 4).share(bits_.size(), 4096, [&](u64 begin, u64 end, unsigned) {
      for (u64 word = begin; word < end; ++word)
        frontier.bits()[word] |= std::exchange(bits_[word], 0);
    });
    frontier.add_mapped(size(), false);
    queue_.resize(0);
  } else {
    select_from_queue(frontier, [](Slot) { return true; });
  }
}

void Worklist::relist(u64 count) {
  queue_.resize(count);
  if (queue_.overflowed() || count == 0) return;
  Slot* out = queue_.slots().data();
  for (u64 word = 0; word < bits_.size(); ++word) out = list_bits(bits_[word], word, out);
}

}  // namespace kleene::cpu
