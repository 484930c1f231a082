// Wave propagation (Pereira and Berlin, 2009), of differences only. A round carries what is new
// down the copies, in their order, and then brings the joins up to date:
//
//     into += members[new in left]  +  new in members[left]
//
// Where sets are dense they are also much alike, so a union is made once for all the joins that ask
// for the same members, and of members that are equal it reads one.
#include "backend/cpu/set_solver.hpp"

#include <atomic>
#include <queue>
#include <utility>

#include "core/cancel.hpp"
#include "core/parallel.hpp"
#include "graph/grouping.hpp"

namespace kleene::cpu {
namespace {

using Member = SetSystem::Member;

/// What a term reads of its members.
enum Part : u32 { whole, news, part_count };

struct Set {
  /// `news` is what the joins have yet to see.
  std::array<ColumnSet, part_count> parts;
  /// What the copies have yet to see.
  ColumnSet fresh;
  /// Sets that had the same part when this one last changed, which was in round `changed`.
  std::array<u32, part_count> twins{};
  u64 changed = 0;

  u64 bytes() const { return parts[whole].bytes() + parts[news].bytes() + fresh.bytes(); }
};

struct Family {
  ColumnSet columns;
  /// The columns of the members that have news, as they are gathered and as a set.
  std::vector<u32> gathered;
  ColumnSet changed;
  /// For each tile of `columns`, the joins whose left has met it.
  std::vector<std::vector<u32>> readers;
};

/// One half of a join's update.
struct Term {
  u32 join = 0;
  Part part = whole;
  /// The places among the family's tiles of those that the join meets for the first time.
  std::vector<u32> met{};
  /// The term that reads the same members, and alone has their columns and their sum.
  u32 first = 0;
  ColumnSet columns{};
  ColumnSet sum{};
};

/// One thread's room for a union.
class Accumulator {
 public:
  explicit Accumulator(const SetSystem& system)
      : tiles_(system.column_count / Tile::columns + 1), read_by_(system.set_count) {}

  /// Sets that are given the same `name` must be equal.
  void add(u32 name, const ColumnSet& set) {
    if (std::exchange(read_by_[name], union_) == union_) return;
    for (const Tile& tile : set.tiles()) {
      Tile& sum = tiles_[tile.index];
      if (std::exchange(sum.index, union_) != union_) used_.push_back(tile.index);
      sum.add(tile);
    }
  }

  void take(ColumnSet& sum) {
    std::ranges::sort(used_);
    for (const u64 index : used_) sum.append(Tile{index, std::exchange(tiles_[index].words, {})});
    used_.clear();
    ++union_;
  }

 private:
  /// Here a tile's index is the last union that touched it.
  std::vector<Tile> tiles_;
  std::vector<u64> used_;
  std::vector<u64> read_by_;
  u64 union_ = 1;
};

/// What each thread has to itself.
struct alignas(64) Workshop {
  Accumulator accumulator;
  ColumnSet spare{};
};

class Solver {
 public:
  Solver(const SetJob& job, unsigned threads)
      : job_(job),
        system_(job.system),
        sets_(system_.set_count),
        families_(system_.family_count()),
        woken_(system_.joins.size()) {
    joins_of_ = group_pairs(system_.set_count, [&](auto add) {
      for (u32 join = 0; join < system_.joins.size(); ++join) add(system_.joins[join].left, join);
    });
    members_of_ = group_pairs(system_.set_count, [&](auto add) {
      for (u32 at = 0; at < system_.members.size(); ++at) add(system_.members[at].set, at);
    });
    for (u32 number = 0; number < families_.size(); ++number) {
      Family& family = families_[number];
      family.columns = system_.columns_of(number);
      family.readers.resize(family.columns.tiles().size());
      family_of_.resize(system_.family_offsets[number + 1], number);
    }
    workshops_.resize(threads, {Accumulator(system_)});
    charge(job.taken_bytes + system_.set_count * (sizeof(Set) + (2 + threads) * sizeof(u64)) +
           system_.members.size() * (sizeof(Member) + sizeof(Tile)));
  }

  SetSolution trace() && {
    gains_.resize(system_.wanted.size());
    traced_.resize(system_.set_count);
    for (std::size_t at = 0; at < gains_.size(); ++at) traced_[system_.wanted[at]] = &gains_[at];
    for (const Member& member : system_.members) seed(member.entry, member.column);
    return std::move(*this).solve();
  }

  SetSolution solve() && {
    seed(0, 0);
    for (copy(); !changed_.empty(); copy()) {
      if (job_.give_up && job_.give_up(round_)) return {.rounds = round_};
      ++round_;
      find_twins();
      std::vector<Term> terms = due_terms();
      join(terms);
    }
    SetSolution solution{.gains = std::move(gains_),
                         .rounds = round_,
                         .peak_bytes = std::max<u64>(peak_bytes_, bytes_)};
    for (const u32 set : system_.wanted) {
      solution.sets.push_back(std::move(sets_[set].parts[whole]));
    }
    return solution;
  }

 private:
  void charge(u64 bytes) {
    const u64 total = bytes_ += bytes;
    if (total <= job_.budget_bytes) return;
    // Three parts of a set and two of each of a join's terms, some with room to grow.
    const u64 full_sets = u64{6} * system_.set_count + 8 * system_.joins.size();
    refuse_sets(job_, total,
                total + full_sets * (system_.column_count / Tile::columns + 1) * sizeof(Tile));
  }

  /// A copy takes no more room than it needs.
  const ColumnSet& keep(ColumnSet& set, const ColumnSet& content) {
    set = content;
    charge(set.bytes());
    return set;
  }

  void release(ColumnSet& set) {
    if (set.bytes() == 0) return;
    peak_bytes_ = std::max<u64>(peak_bytes_, bytes_);
    bytes_ -= set.bytes();
    set = {};
  }

  void extend(ColumnSet& set, const ColumnSet& more) {
    const u64 before = set.bytes();
    set.add(more);
    if (set.bytes() != before) charge(set.bytes() - before);
  }

  void seed(u32 set, u32 column) {
    ColumnSet one;
    one.append(column);
    give(set, one);
  }

  void give(u32 number, const ColumnSet& columns) {
    Set& set = sets_[number];
    gained_.assign_difference(columns, set.parts[whole]);
    if (gained_.empty()) return;
    if (set.fresh.empty()) waiting_.push(number);
    extend(set.parts[whole], gained_);
    extend(set.fresh, gained_);
  }

  bool is_traced(u32 number) const { return !traced_.empty() && traced_[number] != nullptr; }

  void copy() {
    while (!waiting_.empty()) {
      throw_if_cancelled(job_.control);
      const u32 number = waiting_.top();
      waiting_.pop();
      Set& set = sets_[number];
      ColumnSet fresh = std::exchange(set.fresh, {});
      for (const u32 next : row_of(system_.copies, number)) give(next, fresh);
      const auto members = row_of(members_of_, number);
      if (!members.empty() || !row_of(joins_of_, number).empty() || is_traced(number)) {
        if (set.changed == 0) {
          for (const u32 at : members) seed(system_.members[at].entry, system_.members[at].column);
        }
        if (std::exchange(set.changed, round_ + 1) != round_ + 1) changed_.push_back(number);
        if (set.parts[news].empty()) {
          std::swap(set.parts[news], fresh);
        } else {
          extend(set.parts[news], fresh);
        }
      }
      release(fresh);
    }
  }

  void find_twins() {
    std::vector<u32> members;
    for (const u32 number : changed_) {
      if (!row_of(members_of_, number).empty()) members.push_back(number);
    }
    in_parallel(part_count, members.size(), [&](u64 part, Workshop&) {
      Twins twins;
      for (const u32 number : members) {
        sets_[number].twins[part] = twins.first_like(sets_[number].parts[part], number);
      }
    });
  }

  /// Those whose left has news, and those that may read a member that has.
  std::vector<Term> due_terms() {
    std::vector<Term> terms;
    std::vector<u32> touched;
    for (const u32 number : changed_) {
      for (const u32 join : row_of(joins_of_, number)) terms.push_back({join, whole});
      for (const u32 at : row_of(members_of_, number)) {
        std::vector<u32>& gathered = families_[family_of_[at]].gathered;
        if (gathered.empty()) touched.push_back(family_of_[at]);
        gathered.push_back(system_.members[at].column);
      }
    }
    for (const u32 number : touched) {
      Family& family = families_[number];
      std::ranges::sort(family.gathered);
      family.changed.clear();
      for (const u32 column : std::exchange(family.gathered, {})) family.changed.append(column);
      const auto all = family.columns.tiles();
      auto place = all.begin();
      for (const Tile& tile : family.changed.tiles()) {
        place = seek(place, all.end(), tile.index, &Tile::index);
        for (const u32 join : family.readers[static_cast<std::size_t>(place - all.begin())]) {
          if (std::exchange(woken_[join], round_) != round_) terms.push_back({join, news});
        }
      }
    }
    return terms;
  }

  void choose_members(Term& term, u32 number, Twins& twins, ColumnSet& spare) {
    const SetSystem::Join& join = system_.joins[term.join];
    const Family& family = families_[join.family];
    const auto& left = sets_[join.left].parts;
    if (term.part == news) {
      spare.assign_intersection(left[whole], family.changed);
    } else {
      spare.assign_intersection(left[news], family.columns);
      term.met = tiles_met(spare, left[whole], family.columns);
    }
    term.first = spare.empty() ? number
                               : twins.first_like(
                                     spare, u64{join.family} * part_count + term.part,
                                     number, [&]() -> auto& { return keep(term.columns, spare); });
  }

  /// A join meets a tile of its family when all that it has there is new.
  static std::vector<u32> tiles_met(const ColumnSet& added, const ColumnSet& left,
                                    const ColumnSet& family) {
    std::vector<u32> met;
    auto own = left.tiles().begin();
    auto place = family.tiles().begin();
    for (const Tile& fresh : added.tiles()) {
      own = seek(own, left.tiles().end(), fresh.index, &Tile::index);
      place = seek(place, family.tiles().end(), fresh.index, &Tile::index);
      Tile all = *own++;
      all.intersect(*place++);
      if (all == fresh) met.push_back(static_cast<u32>(place - family.tiles().begin() - 1));
    }
    return met;
  }

  void join(std::vector<Term>& terms) {
    const u64 count = terms.size();
    Twins twins;
    in_parallel(count, count, [&](u64 at, Workshop& own) {
      choose_members(terms[at], static_cast<u32>(at), twins, own.spare);
      if (!terms[at].columns.empty()) unite(terms[at], own.accumulator);
    });

    for (const u32 number : std::exchange(changed_, {})) {
      ColumnSet& seen = sets_[number].parts[news];
      if (is_traced(number)) keep(traced_[number]->emplace_back(SetGain{round_}).columns, seen);
      release(seen);
    }
    for (Term& term : terms) {
      const SetSystem::Join& join = system_.joins[term.join];
      for (const u32 place : term.met) families_[join.family].readers[place].push_back(term.join);
      charge(term.met.size() * 2 * sizeof(term.join));
      give(join.into, terms[term.first].sum);
    }
    for (Term& term : terms) {
      release(term.columns);
      release(term.sum);
    }
  }

  void unite(Term& term, Accumulator& accumulator) {
    throw_if_cancelled(job_.control);
    const auto members = system_.family(system_.joins[term.join].family);
    auto member = members.begin();
    term.columns.for_each([&](u32 column) {
      member = seek(member, members.end(), column, &Member::column);
      const u32 number = (member++)->set;
      const Set& set = sets_[number];
      const u32 twin = set.twins[term.part];
      accumulator.add(sets_[twin].changed == set.changed ? twin : number, set.parts[term.part]);
    });
    accumulator.take(term.sum);
    charge(term.sum.bytes());
  }

  /// A deep nesting makes very many rounds of a few sets, which must not wait for threads.
  template <class Body>
  void in_parallel(u64 count, u64 work, Body body) {
    const auto threads =
        static_cast<unsigned>(std::min({workshops_.size(), count, work / 1024 + 1}));
    const u64 grain = count / 1024 + 1;
    std::atomic<u64> next{0};
    parallel_for(threads, 1, threads, [&](u64 thread, u64) {
      for (u64 first = 0; (first = next.fetch_add(grain)) < count;) {
        for (u64 at = first; at < std::min(first + grain, count); ++at)
          body(at, workshops_[thread]);
      }
    });
  }

  const SetJob& job_;
  const SetSystem& system_;
  std::vector<Set> sets_;
  std::vector<Family> families_;
  Adjacency joins_of_;
  Adjacency members_of_;
  std::vector<u32> family_of_;

  std::priority_queue<u32, std::vector<u32>, std::greater<>> waiting_;
  /// The sets that have news.
  std::vector<u32> changed_;
  /// The last round in which news woke each join.
  std::vector<u64> woken_;
  u64 round_ = 0;
  std::vector<std::vector<SetGain>> gains_;
  /// Empty, or for each set its place in `gains_`, if it has one.
  std::vector<std::vector<SetGain>*> traced_;
  ColumnSet gained_;
  std::vector<Workshop> workshops_;
  std::atomic<u64> bytes_{0};
  u64 peak_bytes_ = 0;
};

}  // namespace

SetSolution solve_sets(const SetJob& job, unsigned threads) { return Solver(job, threads).solve(); }
SetSolution trace_sets(const SetJob& job, unsigned threads) { return Solver(job, threads).trace(); }

}  // namespace kleene::cpu
