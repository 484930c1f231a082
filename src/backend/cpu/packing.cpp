#include "backend/cpu/packing.hpp"

#include <algorithm>
#include <numeric>

namespace kleene::cpu {

PackedJob::PackedJob(const Job& job, const Layout& layout) : job_(job) {
  // Limits and filter rows go by a query's place.
  const bool alike = job.limits.empty() && job.filter_words.empty();
  if (job.plan.shape != Shape::lanes || job.query_count <= job.plan.width || !alike) return;

  const auto seeds_of = [&](u32 query) {
    return job.seeds.subspan(job.seed_offsets[query],
                             job.seed_offsets[query + 1] - job.seed_offsets[query]);
  };
  const auto& offsets = layout.push.offsets;
  origins_.resize(job.query_count);
  std::iota(origins_.begin(), origins_.end(), 0U);
  std::ranges::stable_partition(origins_, [&](u32 query) {
    return std::ranges::any_of(seeds_of(query),
                               [&](NodeId seed) { return offsets[seed] != offsets[seed + 1]; });
  });
  seed_offsets_.push_back(0);
  for (const u32 query : origins_) {
    std::ranges::copy(seeds_of(query), std::back_inserter(seeds_));
    seed_offsets_.push_back(static_cast<u32>(seeds_.size()));
  }
  job_.seed_offsets = seed_offsets_;
  job_.seeds = seeds_;
}

}  // namespace kleene::cpu
