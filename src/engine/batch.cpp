#include "engine/batch.hpp"

#include <algorithm>
#include <limits>

#include "core/vectors.hpp"
#include "engine/rules/batch_words.hpp"
#include "engine/values.hpp"
#include "graph/node_bits.hpp"
#include "kleene/error.hpp"
#include "language/rules/kernel.hpp"

namespace kleene {
namespace {

/// A device's allocator rounds a size up by as much as an eighth.
u64 as_allocated(u64 bytes) { return bytes + (bytes + 7) / 8; }

/// In order. A long list is sorted by giving every node a bit.
void assign_distinct(std::vector<NodeId>& distinct, std::span<const NodeId> nodes,
                     NodeId node_count) {
  if (nodes.size() <= node_count / 256) {
    distinct.assign(nodes.begin(), nodes.end());
    return sort_unique(distinct);
  }
  NodeBits bits{std::vector<u64>(node_count / 64 + 1)};
  for (const NodeId node : nodes) bits.words[node / 64] |= u64{1} << (node % 64);
  distinct.clear();
  distinct.reserve(nodes.size());
  bits.for_each([&](NodeId node) { distinct.push_back(node); });
}

}  // namespace

Batch::Batch(const Queries& queries, const Traversal& traversal,
             std::span<const std::size_t> members, const Layout& layout, Harvest harvest)
    : analysis_(queries.analysis()),
      harvest_(harvest),
      with_targets_(traversal.targets && harvest != Harvest::state_rows),
      tables_(build_filter(queries, traversal, members, layout, with_targets_)) {
  seed_offsets_.reserve(members.size() + 1);
  seeds_.reserve(members.size());
  seed_offsets_.push_back(0);
  if (queries.kernel() != nullptr) {
    words_ = std::make_unique<BatchWords>(queries);
    // Only the restricted operators look at the code of an arc.
    tables_.restricted |= queries.kernel()->two_way;
  }
  std::vector<NodeId> own;
  for (const std::size_t query : members) {
    std::span<const NodeId> seeds = queries.seeds(query);
    i64 limit = traversal.limits ? limit_key(queries, query) : std::numeric_limits<i64>::max();
    if (!words_ && limit < 0 && queries.ordered()) {
      // Not even a source is within it.
      seeds = {};
      limit = 0;
    }
    if (traversal.limits) limits_.push_back(limit);
    if (seeds.size() > 1 || words_) {
      assign_distinct(own, seeds, layout.node_count);
      if (words_) words_->add(query, limit, own);
      seeds = own;
    }
    append(seeds_, seeds);
    if (seeds_.size() > std::numeric_limits<u32>::max()) {
      throw MemoryError("the sources of one batch take more than 16 GiB; use fewer");
    }
    seed_offsets_.push_back(static_cast<u32>(seeds_.size()));
  }
  for (NodeId& seed : seeds_) seed = node_in(layout, seed);
}

Batch::~Batch() = default;

bool Batch::met_a_fault(std::size_t place) const { return words_ && words_->met_a_fault(place); }

void Batch::drop_seeds() {
  seeds_.clear();
  std::ranges::fill(seed_offsets_, 0);
}

Job Batch::job(const LaunchPlan& plan, const Control* control) const {
  return {.analysis = analysis_,
          .harvest = harvest_,
          .plan = plan,
          .query_count = static_cast<u32>(seed_offsets_.size() - 1),
          .seed_offsets = seed_offsets_,
          .seeds = seeds_,
          .limits = limits_,
          .targets = with_targets_ ? std::optional(std::span(tables_.targets)) : std::nullopt,
          .restricted = tables_.restricted,
          .filter_words = tables_.words,
          .filter_index = tables_.index,
          .control = control,
          .rules = words_ ? words_->job() : RuleJob{}};
}

u64 Batch::shared_bytes(const Queries& queries, const Traversal& traversal) {
  // Each array starts on a 256-byte boundary.
  const u64 padding = u64{256} * (queries.kernel() != nullptr ? 7 : 5);
  return as_allocated(shared_filter_bytes(queries, traversal) + padding);
}

u64 Batch::own_bytes(const Queries& queries, std::size_t query) {
  u64 bytes = sizeof(u32) + sizeof(i64) + queries.seeds(query).size_bytes();
  if (const rules::Kernel* kernel = queries.kernel()) {
    bytes +=
        sizeof(i64) * (kernel->query_words + queries.seeds(query).size() * kernel->state_count());
  }
  if (const Query* own = queries.explicit_query(query)) {
    const Traversal& traversal = queries.traversals()[queries.traversal_of(query)];
    bytes += own_filter_bytes(queries, traversal, own->restrictions);
  }
  return as_allocated(bytes);
}

}  // namespace kleene
