#include "analysis/cfl/unfolding.hpp"

#include <fmt/core.h>

#include <deque>
#include <unordered_map>
#include <utility>

#include "analysis/cfl/place_cells.hpp"
#include "core/bytes_text.hpp"
#include "core/cancel.hpp"
#include "core/vectors.hpp"

namespace kleene::grammar {
namespace {

constexpr u32 any_index = ~0U;
/// Stands for the next letter after a call that needs none.
constexpr u32 no_letter = ~0U;
constexpr u32 none = PlaceCells::none;

struct End {
  u32 cell = 0;
  NodeId node = 0;
};

/// Where the callers of one call, under one index, meet the ends of its box.
struct Meeting {
  u32 family = none;
  /// Those that came before the first caller; under `any_index`, all.
  std::vector<End> ends{};
};

struct CallSite {
  Move move;
  /// Of its families.
  std::vector<u32> indices{};
};

class Unfolder {
 public:
  Unfolder(const Walks& walks, const Means& means)
      : walks_(walks), machine_(walks.machine()), means_(means) {
    returns_.resize(machine_.starts.size());
    for (const Machine::State& state : machine_.states) {
      first_site_.push_back(static_cast<u32>(sites_.size()));
      for (const Move& call : state.calls) {
        const auto site = static_cast<u32>(sites_.size());
        sites_.push_back({call});
        const Machine::State& after = machine_.states[call.to];
        auto& returns = returns_[call.symbol];
        if (!after.needs_letter()) {
          returns.emplace_back(no_letter, site);
          continue;
        }
        for (const Move& move : after.letters) returns.emplace_back(move.symbol, site);
      }
    }
    for (auto& returns : returns_) std::ranges::sort(returns);
  }

  Unfolding run(std::span<const NodeId> seeds) && {
    for (const NodeId seed : seeds) result_.starts.push_back(cell(walks_.start(seed)));
    while (!pending_.empty()) {
      const u32 number = pending_.front();
      pending_.pop_front();
      expand(result_.places[number], number);
    }
    number_columns();
    std::ranges::sort(result_.endings, {}, &Unfolding::Ending::node);
    return std::move(result_);
  }

 private:
  /// Called for each thing that is added.
  void grow() {
    if (++additions_ % 4096 != 0) return;
    means_.check(
        result_.bytes() + cells_.bytes() + entry_cells_.bytes() + parked_ * 8 * sizeof(Meeting),
        "the grammar's states on this graph");
    // Cells and copies are numbered in 32 bits.
    if (additions_ > max_node_count) {
      throw MemoryError("the grammar has too many states on this graph");
    }
  }

  u32 add_cell(Place place) {
    grow();
    result_.places.push_back(place);
    result_.top.push_back(machine_.states[place.state].box == 0);
    return result_.cell_count() - 1;
  }

  u32 cell(Place place) {
    u32& number = cells_[place];
    if (number == none) pending_.push_back(number = add_cell(place));
    return number;
  }

  void copy(u32 from, Place to) {
    grow();
    result_.copies.push_back({from, cell(to)});
  }

  void expand(Place place, u32 number) {
    const Machine::State& state = machine_.states[place.state];
    walks_.for_each_step(place, [&](Place next, const Arc*) {
      if (!walks_.is_dead_end(next)) copy(number, next);
    });
    for (u32 at = 0; at < state.calls.size(); ++at) {
      call(first_site_[place.state] + at, place, number);
    }
    if (!state.final) return;
    if (state.box == 0) {
      result_.endings.push_back({number, place.node});
    } else {
      end(place, number);
    }
  }

  Meeting& meeting(u32 site, u32 index) { return meetings_[u64{site} << 32 | index]; }

  void call(u32 site, Place caller, u32 number) {
    const Place entry = walks_.entry(sites_[site].move, caller);
    if (walks_.is_dead_end(entry)) return;
    u32& entry_cell = entry_cells_[entry];
    if (entry_cell == none) {
      entries_.emplace_back(entry, entry_cell = add_cell(entry));
      copy(entry_cell, entry);
    }

    Meeting& met = meeting(site, caller.index);
    if (met.family == none) {
      met.family = static_cast<u32>(result_.families.size());
      result_.families.emplace_back();
      result_.sites.push_back(site);
      sites_[site].indices.push_back(caller.index);
      for (const End end : std::exchange(met.ends, {})) join(site, caller.index, end);
      for (const End end : meeting(site, any_index).ends) join(site, caller.index, end);
    }
    result_.families[met.family].push_back({0, number, entry_cell});
  }

  /// The edges that leave the node say which calls could go on from here, and under which index.
  void end(Place place, u32 number) {
    const Machine::State& state = machine_.states[place.state];
    wanted_.clear();
    const auto offer = [&](u32 letter, u32 letter_index) {
      for (const auto& [_, site] :
           std::ranges::equal_range(returns_[state.box], letter, {}, &std::pair<u32, u32>::first)) {
        const Move& call = sites_[site].move;
        const bool told =
            letter != no_letter && machine_.indexed[letter] && machine_.states[call.to].carries;
        const bool known = state.carries || !machine_.states[call.from].carries;
        wanted_.emplace_back(site, known ? place.index : told ? letter_index : any_index);
      }
    };
    offer(no_letter, 0);
    for (const Arc& arc : walks_.arcs_from(place.node)) offer(arc.letter, arc.index);
    sort_unique(wanted_);

    const End end{number, place.node};
    for (const auto& [site, index] : wanted_) {
      if (Meeting& met = meeting(site, index); met.family == none) {
        met.ends.push_back(end);
        ++parked_;
        grow();
      } else {
        join(site, index, end);
      }
      if (index != any_index) continue;
      for (const u32 each : sites_[site].indices) join(site, each, end);
    }
  }

  void join(u32 site, u32 index, End end) {
    const Place after = walks_.place(sites_[site].move.to, index, end.node);
    if (walks_.is_dead_end(after)) return;
    const u32 into = add_cell(after);
    result_.joins.push_back({end.cell, meeting(site, index).family, into});
    copy(into, after);
  }

  /// The sets of two boxes never mix, so each box, under each index, counts its columns from 0.
  void number_columns() {
    if (entries_.empty()) return;
    std::ranges::sort(entries_);
    std::vector<u32> columns(result_.cell_count());
    for (u32 at = 1; at < entries_.size(); ++at) {
      const auto& [place, cell] = entries_[at];
      const auto& [earlier, earlier_cell] = entries_[at - 1];
      if (place.state != earlier.state || place.index != earlier.index) continue;
      columns[cell] = columns[earlier_cell] + 1;
      result_.column_count = std::max(result_.column_count, columns[cell] + 1);
    }
    for (auto& family : result_.families) {
      for (SetSystem::Member& member : family) member.column = columns[member.entry];
      std::ranges::sort(family, {}, &SetSystem::Member::column);
    }
  }

  const Walks& walks_;
  const Machine& machine_;
  const Means& means_;
  std::vector<CallSite> sites_;
  /// For each state.
  std::vector<u32> first_site_;
  /// For each box, the letters that follow its calls, with their sites.
  std::vector<std::vector<std::pair<u32, u32>>> returns_;

  Unfolding result_;
  PlaceCells cells_{machine_, result_.places};
  PlaceCells entry_cells_{machine_, result_.places};
  std::vector<std::pair<Place, u32>> entries_;
  /// References into it last.
  std::unordered_map<u64, Meeting> meetings_;
  std::deque<u32> pending_;
  std::vector<std::pair<u32, u32>> wanted_;
  u64 parked_ = 0;
  u64 additions_ = 0;
};

}  // namespace

void Means::check(u64 needed, const char* what) const {
  throw_if_cancelled(control);
  peak_bytes = std::max(peak_bytes, needed);
  if (needed <= bytes) return;
  throw MemoryError(fmt::format("{} need at least {}, and the memory budget is {}", what,
                                bytes_text(needed), bytes_text(bytes)));
}

u64 Unfolding::bytes() const { return u64{96} * cell_count() + 24 * copies.size(); }

Unfolding unfold(const Walks& walks, std::span<const NodeId> seeds, const Means& means) {
  return Unfolder(walks, means).run(seeds);
}

}  // namespace kleene::grammar
