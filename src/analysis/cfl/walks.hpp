// The moves that a machine can make on a graph, one at a time.
#pragma once

#include <algorithm>

#include "analysis/barriers.hpp"
#include "analysis/cfl/arcs.hpp"

namespace kleene::grammar {

/// Where a walk stands.
struct Place {
  u32 state = 0;
  /// 0 in a state that carries none.
  u32 index = 0;
  NodeId node = 0;

  auto operator<=>(const Place&) const = default;
};

constexpr u64 mix(u64 high, u64 low) {
  const u64 sum = (high * 0x9e37'79b9'7f4a'7c15 + low) * 0xd6e8'feb8'6659'fd93;
  return sum ^ sum >> 32;
}

struct PlaceHash {
  std::size_t operator()(const Place& place) const {
    return mix(u64{place.state} << 32 | place.index, place.node);
  }
};

class Walks {
 public:
  /// With the labels, avoided nodes and cuts of this query.
  Walks(const Arcs& arcs, const Queries& queries, std::size_t query)
      : arcs_(arcs), machine_(arcs.machine) {
    barriers_.use(queries, query);
  }

  const Machine& machine() const { return machine_; }
  /// Those that the query may not take too.
  std::span<const Arc> arcs_from(NodeId node) const { return arcs_.from(node); }

  Place place(u32 state, u32 index, NodeId node) const {
    return {state, machine_.states[state].carries ? index : 0, node};
  }
  Place start(NodeId node) const { return {machine_.starts[0], 0, node}; }
  Place entry(const Move& call, Place caller) const {
    return place(machine_.starts[call.symbol], caller.index, caller.node);
  }

  /// Calls `visit(next, arc)` for each move but calls. The arc of an empty move is null.
  template <class Visit>
  void for_each_step(Place from, Visit visit) const {
    const Machine::State& state = machine_.states[from.state];
    for (const Move& move : state.empties) {
      if (state.carries || !machine_.states[move.to].carries) {
        visit(place(move.to, from.index, from.node), nullptr);
        continue;
      }
      for (u32 index = 0; index < arcs_.index_count; ++index) {
        visit(Place{move.to, index, from.node}, nullptr);
      }
    }
    any_match(from, [&](const Move& move, const Arc& arc) {
      if (barriers_.empty() || barriers_.admit(from.node, arc.head, arc.code)) {
        visit(place(move.to, state.carries ? from.index : arc.index, arc.head), &arc);
      }
      return false;
    });
  }

  bool is_dead_end(Place place) const {
    return machine_.states[place.state].needs_letter() &&
           !any_match(place, [](const Move&, const Arc&) { return true; });
  }

 private:
  /// Goes through the shorter of the two lists, since both hubs and states can be large.
  template <class Stop>
  bool any_match(Place from, Stop stop) const {
    const Machine::State& state = machine_.states[from.state];
    const std::span<const Arc> arcs = arcs_from(from.node);
    const auto bound = [&](u32 letter) { return state.carries && machine_.indexed[letter]; };
    if (arcs.size() <= state.letters.size()) {
      return std::ranges::any_of(arcs, [&](const Arc& arc) {
        return (!bound(arc.letter) || arc.index == from.index) &&
               std::ranges::any_of(
                   std::ranges::equal_range(state.letters, arc.letter, {}, &Move::symbol),
                   [&](const Move& move) { return stop(move, arc); });
      });
    }
    for (const Move& move : state.letters) {
      const bool exact = bound(move.symbol);
      auto arc = std::ranges::lower_bound(arcs, Arc{move.symbol, exact ? from.index : 0});
      for (; arc != arcs.end() && arc->letter == move.symbol; ++arc) {
        if (exact && arc->index != from.index) break;
        if (stop(move, *arc)) return true;
      }
    }
    return false;
  }

  const Arcs& arcs_;
  const Machine& machine_;
  Barriers barriers_;
};

}  // namespace kleene::grammar
