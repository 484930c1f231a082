#include "backend/set_system.hpp"

#include <fmt/core.h>

#include "core/bytes_text.hpp"
#include "kleene/error.hpp"

namespace kleene {

std::vector<u32> SetSystem::levels() const {
  std::vector<u32> levels(set_count);
  for (u32 set = 0; set < set_count; ++set) {
    for (u64 at = copies.offsets[set]; at < copies.offsets[set + 1]; ++at) {
      u32& level = levels[copies.neighbours[at]];
      level = std::max(level, levels[set] + 1);
    }
  }
  return levels;
}

void refuse_sets(const SetJob& job, u64 least, u64 most) {
  throw MemoryError(fmt::format(
      "matching the grammar's calls needs at least {} and at most {}, and the memory budget is {}",
      bytes_text(least), bytes_text(std::max(least, most)), bytes_text(job.budget_bytes)));
}

}  // namespace kleene
