// What the host and the solver of set systems share.
#pragma once

#include "portable/types.hpp"

namespace kleene::device::sets {

inline constexpr u32 block_threads = 1024;

/// Columns `32 * index` and up.
struct alignas(8) Word {
  u32 index;
  u32 bits;
};

/// Words in the arena, in no order. It is read and written in one piece.
struct alignas(8) Row {
  u64 first : 34;
  u64 count : 25;
  /// There is room for `(1 << room) / 2` words.
  u64 room : 5;
};

struct Set {
  Row whole;
  /// What it has gained in `round`.
  Row news;
  /// What its join has found for it.
  Row given;
  /// When it last grew.
  u32 round;
  u32 step;
  /// A bit for each word of `whole`, by its index modulo 32.
  u32 residues;
  /// The step in which it last read its inputs.
  u32 pulled;
};

/// A word of a family's columns.
struct FamilyWord {
  u32 index;
  u32 bits;
  u32 first_member;
};

/// A set's place in a family.
struct Membership {
  u32 family;
  u32 word;
  u32 bit;
  u32 entry;
};

struct Join {
  u32 left;
  u32 family;
  u32 into;
};

template <class T>
struct Lists {
  const u32* offsets;
  const T* items;
};

enum Stop : u32 { running, paused, arena_full, cancelled };

/// What one step leaves for the next.
struct Handover {
  u32 queued;
  /// The complement of the least level that is queued, in a round that has begun to keep order.
  u32 least_level;
  u32 stop;
};

/// Where a paused kernel goes on. The step is 0 before the first launch.
struct Position {
  u32 step;
  u32 round;
  /// The last step was of joins.
  bool joined;
  /// The sets that have been queued in this round, repeats included.
  u64 queued;
};

struct Progress {
  /// In turn read, filled and cleared, so that no block sees a value that another has not.
  Handover handovers[3];
  u32 barrier;
  Position position;
  u64 arena_used;
};

/// The kernel's output. The wanted rows, which follow it, lie in the arena between these two.
struct Outcome {
  u64 harvest_begin;
  u64 harvest_end;
  u32 rounds;
  u32 stop;
};

struct Parameters {
  u32 set_count;
  u32 join_count;
  u32 wanted_count;
  u32 word_count;
  /// The words fall into at most 32 stripes of `1 << stripe_shift`, which is 32 or more.
  u32 stripe_shift;
  Lists<u32> inputs;
  Lists<u32> copies;
  Lists<Membership> memberships;
  Lists<FamilyWord> families;
  const u32* member_sets;
  const Join* joins;
  /// For each set, the column that it holds once it is woken, or `no_node`.
  const u32* seeds;
  const u32* levels;
  const u32* wanted;

  // All of these start as zeros.
  Progress* progress;
  Set* sets;
  /// The last step for which each set was queued.
  u32* queued_for;
  /// Two, of `set_count` each.
  u32* queues;
  /// For each family word: in the high half the last round in which a member grew, and in the low
  /// half those members.
  u64* grown;
  /// The same for each family, with the residues of those words.
  u64* grown_residues;
  /// `word_count` for each warp. Null where they fit into shared memory.
  u32* accumulators;
  Word* arena;
  u64 arena_words;

  const volatile u32* cancelled;
  /// The kernel pauses after this long, unless it is 0.
  u64 slice_cycles;
};

}  // namespace kleene::device::sets
