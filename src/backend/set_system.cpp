#include "backend/set_system.hpp"

#include <fmt/core.h>

#include "core/bytes_text.hpp"
#include "kleene/error.hpp"

namespace kleene {

void refuse_sets(const SetJob& job, u64 least, u64 most) {
  throw MemoryError(fmt::format(
      "matching the grammar's calls needs at least {} and at most {}, and the memory budget is {}",
      bytes_text(least), bytes_text(std::max(least, most)), bytes_text(job.budget_bytes)));
}

}  // namespace kleene
