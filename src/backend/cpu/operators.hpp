// Push and pull, written once over any program.
//
// Both work on blocks of arcs in two steps: they first stage what each arc offers its head, and
// then let the program join the block into its values. Neither step branches on a degree or a
// value, so short rows cost no mispredictions, and the second knows its addresses early enough to
// prefetch.
//
// A program has:
//   Offer                         what travels along one arc
//   Sender, sender(tail)          `(weights, arc)` is the offer along one arc of a reached tail
//   offer(tail, weights, arc)     the same for any tail
//   restrict(offer, row, place)   withholds it from the lanes that a filter row bars; false if no
//                                 lane is left. `place` is the offer's index in its block.
//   receive(heads, offers, count) joins a pushed block, which it may overwrite
//   absorb(head, offers)          joins pulled offers; true if the head can gain no more this round
//   weighted                      whether offers read the weights
//   first_stride                   the arcs of a head to pull before asking `absorb`
//   lookahead, prefetch(offer)    `absorb` may read this many offers past its last
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "backend/cpu/frontier.hpp"
#include "backend/cpu/product.hpp"

namespace kleene::cpu {

inline constexpr u32 block_arcs = 1024;
inline constexpr u32 longest_stride = 256;
/// A block is handed on once it has `block_arcs` offers, which one last row may overshoot.
inline constexpr u32 block_room = block_arcs + longest_stride + max_states;

/// Part `number` of `count` equal parts of each row, so that threads can share a hub.
struct RowPart {
  u32 number = 0;
  u32 count = 1;
};

/// Stages one arc through the filter, once for each of `states`. Returns the new count.
template <class Program, class Stage>
u32 stage_filtered(Program& program, const std::array<u32, 3>& rows, u64 states,
                   typename Program::Offer* offers, u32 count, const Stage& stage) {
  for_each_bit(states, [&](u32 state) {
    const auto passes = [&](u32 row) {
      return row == 0 || program.restrict(offers[count], row, count);
    };
    if (stage(state, count) && passes(rows[0]) && passes(rows[1]) && passes(rows[2])) ++count;
  });
  return count;
}

template <class Program>
class Push {
 public:
  Push(Program& program, const Product& graph) : program_(program), graph_(graph) {}

  /// Offers the value of each tail, of at most `chunk_slots`, along its arcs.
  void operator()(std::span<const Slot> tails, RowPart part) {
    const Side out = graph_.out;
    u32 count = 0;
    u64 plain = 0;
    if (part.count == 1 && !graph_.filters_every_arc && graph_.cut_tails.empty()) {
      for (const Slot tail : tails)
        rows_[plain++] = {out.offsets[tail], out.offsets[tail + 1], program_.sender(tail)};
    } else {
      for (const Slot tail : tails) {
        const NodeId node = graph_.node_of(tail);
        Row row{out.offsets[node], out.offsets[node + 1], program_.sender(tail)};
        if (part.count > 1) {
          const u64 share = (row.end - row.arc) / part.count + 1;
          row.arc = std::min(row.arc + share * part.number, row.end);
          row.end = std::min(row.arc + share, row.end);
        }
        if (graph_.filters_from(node)) {
          count = stage_with_care(row, tail, count);
        } else {
          rows_[plain++] = row;
        }
      }
    }
    for (u64 at = plain; at < plain + ahead; ++at) rows_[at].arc = rows_[at].end = 0;
    hand_on(stage_plainly(plain, count));
  }

 private:
  using Offer = typename Program::Offer;
  static constexpr u64 group = 8;
  static constexpr u64 ahead = 16;

  struct Row {
    u64 arc;
    u64 end;
    [[no_unique_address]] typename Program::Sender send;
  };

  u32 stage_plainly(u64 row_count, u64 count) {
    const Side out = graph_.out;
    const u64 arc_count = graph_.arc_count;
    for (const Row* row = rows_.data(); row != rows_.data() + row_count; ++row) {
      __builtin_prefetch(out.neighbours + row[ahead].arc);
      __builtin_prefetch(out.neighbours + std::min(row[ahead].arc + 16, row[ahead].end));
      __builtin_prefetch(out.neighbours + row[ahead].end + group - 1);
      if constexpr (Program::weighted) {
        out.weights.prefetch(row[ahead].arc);
        out.weights.prefetch(row[ahead].end + group - 1);
      }
      const auto [begin, end, send] = *row;
      u64 arc = begin;
      do {
        // Whole groups are staged, and the next row overwrites what lay past this one.
        if (arc + group <= arc_count) [[likely]] {
          __builtin_memcpy(&heads_[count], out.neighbours + arc, group * sizeof(Slot));
          Offer* offers = &offers_[count];
#pragma omp simd
          for (u64 next = 0; next < group; ++next) offers[next] = send(out.weights, arc + next);
        } else {
          for (u64 next = 0; arc + next < end; ++next) {
            heads_[count + next] = out.neighbours[arc + next];
            offers_[count + next] = send(out.weights, arc + next);
          }
        }
        count += std::min(group, end - arc);
        arc += group;
        if (count >= block_arcs) [[unlikely]]
          count = hand_on(static_cast<u32>(count));
      } while (arc < end);
    }
    return static_cast<u32>(count);
  }

  u32 stage_with_care(const Row& row, Slot tail, u32 count) {
    const NodeId node = graph_.node_of(tail);
    const u32 from = graph_.state_of(tail);
    for (u64 arc = row.arc; arc < row.end; ++arc) {
      const NodeId head = graph_.out.neighbours[arc];
      const u32 code = graph_.out.code(arc);
      count = stage_filtered(
          program_, {graph_.filter.label_row(code), graph_.cut_row(node, head, code), 0},
          graph_.filter.states_after(from, code), offers_.data(), count, [&](u32 state, u32 place) {
            heads_[place] = graph_.slot_of(head, state);
            offers_[place] = row.send(graph_.out.weights, arc);
            return true;
          });
      if (count >= block_arcs) count = hand_on(count);
    }
    return count;
  }

  /// Returns the count of the block that is left: 0.
  u32 hand_on(u32 count) {
    if (!graph_.avoided.empty()) {
      u32 kept = 0;
      for (u32 at = 0; at < count; ++at) {
        const u32 row = graph_.avoid_row(graph_.node_of(heads_[at]));
        if (row != 0 && !program_.restrict(offers_[at], row, at)) continue;
        heads_[kept] = heads_[at];
        offers_[kept++] = offers_[at];
      }
      count = kept;
    }
    program_.receive(heads_.data(), offers_.data(), count);
    return 0;
  }

  Program& program_;
  const Product& graph_;
  std::array<Row, chunk_slots + ahead> rows_;
  std::array<Slot, block_room> heads_;
  std::array<Offer, block_room> offers_;
};

template <class Program>
class Pull {
 public:
  /// Only tails in `active` make offers; if it is null, all do.
  Pull(Program& program, const Product& graph, const u64* active)
      : program_(program), graph_(graph), active_(active) {}

  /// Each pass takes twice as many arcs as the last from the heads that still want more.
  void operator()(std::span<const Slot> heads) {
    const Side in = graph_.in;
    u32 open = 0;
    for (const Slot head : heads) {
      const NodeId node = graph_.node_of(head);
      rows_[open] = {in.offsets[node], in.offsets[node + 1], head, 0};
      open += in.degree(node) != 0 ? 1 : 0;
    }
    for (u32 stride = Program::first_stride; open > 0;
         stride = std::min(2 * stride, longest_stride)) {
      u32 kept = 0;
      for (u32 next = 0; next < open;) {
        const u32 first = next;
        u32 count = 0;
        for (; next < open && count < block_arcs; ++next) {
          __builtin_prefetch(in.neighbours + rows_[std::min(next + 24, open - 1)].arc);
          rows_[next].staged = count = stage(rows_[next], stride, count);
        }
        kept = hand_on(first, next, kept);
      }
      open = kept;
    }
  }

 private:
  using Offer = typename Program::Offer;

  /// The arcs of one head that are still to be read, and where its offers end in the block.
  struct Row {
    u64 arc;
    u64 end;
    Slot head;
    u32 staged;
  };

  u32 stage(Row& row, u32 stride, u32 count) {
    const u64 stop = std::min(row.arc + stride, row.end);
    if (graph_.filters_into(graph_.node_of(row.head))) [[unlikely]]
      return stage_with_care(row, stop, count);
    const Side in = graph_.in;
    const u64* active = active_;
    for (u64 arc = row.arc; arc < stop; ++arc) {
      const NodeId tail = in.neighbours[arc];
      offers_[count] = program_.offer(tail, in.weights, arc);
      count += active != nullptr ? test_bit(active, tail) : 1;
    }
    row.arc = stop;
    return count;
  }

  u32 stage_with_care(Row& row, u64 stop, u32 count) {
    const NodeId head = graph_.node_of(row.head);
    const u32 to = graph_.state_of(row.head);
    const u32 avoid_row = graph_.avoid_row(head);
    for (; row.arc < stop && count < block_arcs; ++row.arc) {
      const NodeId node = graph_.in.neighbours[row.arc];
      const u32 code = graph_.in.code(row.arc);
      count = stage_filtered(
          program_, {graph_.filter.label_row(code), graph_.cut_row(node, head, code), avoid_row},
          graph_.filter.states_before(to, code), offers_.data(), count, [&](u32 state, u32 place) {
            const Slot tail = graph_.slot_of(node, state);
            offers_[place] = program_.offer(tail, graph_.in.weights, row.arc);
            return active_ == nullptr || test_bit(active_, tail) != 0;
          });
    }
    return count;
  }

  /// Joins the block staged for rows `first` to `last`, and moves those still open down to `kept`.
  u32 hand_on(u32 first, u32 last, u32 kept) {
    const u32 count = rows_[last - 1].staged;
    if constexpr (Program::lookahead > 0) {
      if (count > 0) {
        std::fill_n(&offers_[count], Program::lookahead, offers_[count - 1]);
        for (u32 at = 0; at < Program::lookahead; ++at) program_.prefetch(offers_[at]);
      }
    }
    u32 begin = 0;
    for (u32 at = first; at < last; ++at) {
      const Row row = rows_[at];
      const bool sated =
          program_.absorb(row.head, std::span<const Offer>(&offers_[begin], row.staged - begin));
      begin = row.staged;
      rows_[kept] = row;
      kept += static_cast<u32>(!sated) & static_cast<u32>(row.arc < row.end);
    }
    return kept;
  }

  Program& program_;
  const Product& graph_;
  const u64* active_;
  std::array<Row, chunk_slots> rows_;
  std::array<Offer, block_room> offers_;
};

}  // namespace kleene::cpu
