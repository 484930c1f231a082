// Inclusions between sets of columns, whose least solution a back end finds. A grammar's nested
// calls come to this: a column is a place where a call begins, and a set holds the calls under
// which a walk gets to some place.
#pragma once

#include <functional>
#include <vector>

#include "backend/column_set.hpp"
#include "graph/adjacency.hpp"
#include "kleene/control.hpp"

namespace kleene {

struct SetSystem {
  /// A caller. Once `set` has anything in it, `entry` holds `column` and nothing else.
  struct Member {
    u32 column = 0;
    u32 set = 0;
    u32 entry = 0;
  };

  /// A return. `into` is the union of the sets of the family's members whose column is in `left`.
  struct Join {
    u32 left = 0;
    u32 family = 0;
    u32 into = 0;
  };

  u32 set_count = 0;
  u32 column_count = 1;
  /// For each set, those that include it. They have higher numbers, and are no `entry` or `into`.
  Adjacency copies{};
  /// By family, then by rising column.
  std::vector<Member> members{};
  std::vector<u32> family_offsets{0};
  std::vector<Join> joins{};
  /// Set 0 holds column 0 from the start. These are the sets to hand back.
  std::vector<u32> wanted{};

  u32 family_count() const { return static_cast<u32>(family_offsets.size() - 1); }
  std::span<const Member> family(u32 number) const {
    return {members.data() + family_offsets[number], members.data() + family_offsets[number + 1]};
  }
  /// For each set, the length of the longest chain of copies into it.
  std::vector<u32> levels() const;
  ColumnSet columns_of(u32 number) const {
    ColumnSet columns;
    for (const Member& member : family(number)) columns.append(member.column);
    return columns;
  }
};

struct SetJob {
  const SetSystem& system;
  u64 budget_bytes = 0;
  /// The part of the budget that others hold.
  u64 taken_bytes = 0;
  const Control* control = nullptr;
  /// If set, the CPU asks it after each round whether to leave the job unfinished.
  std::function<bool(u64 rounds)> give_up{};
};

/// What a set gained in one round.
struct SetGain {
  u64 round = 0;
  ColumnSet columns{};
};

struct SetSolution {
  /// One for each of `SetSystem::wanted`, or none if the job was given up.
  std::vector<ColumnSet> sets{};
  /// From `cpu::trace_sets` only: the same, round by round.
  std::vector<std::vector<SetGain>> gains{};
  /// How often the joins were brought up to date.
  u64 rounds = 0;
  u64 peak_bytes = 0;
};

/// Throws the `MemoryError` for a job that has come to need `least` bytes, and would need `most`
/// if every set were full.
[[noreturn]] void refuse_sets(const SetJob& job, u64 least, u64 most);

}  // namespace kleene
