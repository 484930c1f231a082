// Cells that must come out equal share a set: those on a cycle of copies, and those with the same
// inputs (value numbering; Hardekopf and Lin, 2007). Cells that no call or return reads get none.
#include "analysis/cfl/reduction.hpp"

#include <tsl/robin_set.h>
#include <xxhash.h>

#include "core/vectors.hpp"
#include "graph/grouping.hpp"
#include "graph/strong_components.hpp"

namespace kleene::grammar {
namespace {

constexpr u32 unused = ~0U;

/// Gives a set to each distinct list of inputs.
class Numbering {
 public:
  u32 count() const { return static_cast<u32>(offsets_.size() - 1); }
  std::span<const u32> inputs_of(u32 set) const {
    return {inputs_.data() + offsets_[set], inputs_.data() + offsets_[set + 1]};
  }

  u32 fresh() {
    offsets_.push_back(inputs_.size());
    return count() - 1;
  }

  u32 union_of(std::vector<u32>& sets) {
    sort_unique(sets);
    if (sets.size() == 1) return sets[0];
    inputs_.insert(inputs_.end(), sets.begin(), sets.end());
    const auto [found, added] = unions_.insert(fresh());
    if (!added) {
      offsets_.pop_back();
      inputs_.resize(offsets_.back());
    }
    return *found;
  }

 private:
  struct Hash {
    const Numbering* owner;

    std::size_t operator()(u32 set) const {
      return XXH3_64bits(owner->inputs_of(set).data(), owner->inputs_of(set).size_bytes());
    }
  };
  struct Equal {
    const Numbering* owner;

    bool operator()(u32 one, u32 other) const {
      return std::ranges::equal(owner->inputs_of(one), owner->inputs_of(other));
    }
  };

  std::vector<std::size_t> offsets_{0};
  std::vector<u32> inputs_;
  tsl::robin_set<u32, Hash, Equal, std::allocator<u32>, true> unions_{0, {this}, {this}};
};

/// Each cell's set, or `unused`.
std::vector<u32> number_cells(const Unfolding& cells, Numbering& sets, const Control* control) {
  const u32 root = cells.cell_count();
  const Adjacency inputs = group_pairs(root + 1, [&](auto add) {
    for (const u32 start : cells.starts) add(start, root);
    for (const auto [from, to] : cells.copies.items()) add(to, from);
  });
  const StrongComponents cycles = strong_components(inputs, control);
  const Adjacency feeders = group_pairs(cycles.count, [&](auto add) {
    for (u32 cell = 0; cell < root; ++cell) {
      for (const u32 input : row_of(inputs, cell)) {
        if (cycles.of_node[input] != cycles.of_node[cell]) {
          add(cycles.of_node[cell], cycles.of_node[input]);
        }
      }
    }
  });

  std::vector<bool> read(cycles.count);
  for (const auto& join : cells.joins) read[cycles.of_node[join.left]] = true;
  for (const auto& family : cells.families) {
    for (const auto& member : family) {
      read[cycles.of_node[member.set]] = read[cycles.of_node[member.entry]] = true;
    }
  }
  for (u32 cycle = cycles.count; cycle-- > 0;) {
    if (!read[cycle]) continue;
    for (const u32 feeder : row_of(feeders, cycle)) read[feeder] = true;
  }

  std::vector<u32> numbers(cycles.count, unused);
  numbers[cycles.of_node[root]] = sets.fresh();
  std::vector<u32> list;
  for (u32 cycle = 0; cycle < cycles.count; ++cycle) {
    if (!read[cycle] || numbers[cycle] != unused) continue;
    list.clear();
    for (const u32 feeder : row_of(feeders, cycle)) list.push_back(numbers[feeder]);
    numbers[cycle] = list.empty() ? sets.fresh() : sets.union_of(list);
  }
  std::vector<u32> of_cell(root);
  for (u32 cell = 0; cell < root; ++cell) of_cell[cell] = numbers[cycles.of_node[cell]];
  return of_cell;
}

}  // namespace

Reduction reduce(const Unfolding& cells, bool every_box, const Control* control) {
  const auto is_wanted = [&](const SetSystem::Join& join) {
    return every_box || cells.top[join.into];
  };
  if (std::ranges::none_of(cells.joins, is_wanted)) return {};
  Numbering sets;
  const std::vector<u32> set_of = number_cells(cells, sets, control);

  Reduction reduction;
  SetSystem& system = reduction.system;
  system.set_count = sets.count();
  system.column_count = cells.column_count;
  system.copies = group_pairs(sets.count(), [&](auto add) {
    for (u32 set = 0; set < sets.count(); ++set) {
      for (const u32 input : sets.inputs_of(set)) add(input, set);
    }
  });
  for (const auto& family : cells.families) {
    for (const auto& [column, cell, entry] : family) {
      system.members.push_back({column, set_of[cell], set_of[entry]});
    }
    system.family_offsets.push_back(static_cast<u32>(system.members.size()));
  }
  std::vector<u32> places(sets.count(), unused);
  for (const SetSystem::Join& join : cells.joins) {
    const auto [left, family, into] = join;
    if (set_of[into] != unused) system.joins.push_back({set_of[left], family, set_of[into]});
    if (!is_wanted(join)) continue;
    u32& place = places[set_of[left]];
    if (place == unused) {
      place = static_cast<u32>(system.wanted.size());
      system.wanted.push_back(set_of[left]);
    }
    reduction.joins.push_back({place, family, into});
  }
  return reduction;
}

}  // namespace kleene::grammar
