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
//   absorb(head, offers, row)     joins pulled offers, but for the lanes of a filter row that avoid
//                                 the head; true if it can gain no more this round
//   test_for(head)                optional: `(tail, offer)` is 0 if it need not be pulled, else 1
//   weighted                      whether offers read the weights
//   first_stride                  the arcs of a head to pull before asking `absorb`
//   lookahead, prefetch(offer)    `absorb` may read this many offers past its last
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "backend/cpu/frontier.hpp"
#include "backend/cpu/product.hpp"
#include "backend/cpu/vector_isa.hpp"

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

/// Stages one arc of a pattern's search, once for each of `states`. Returns the new count.
template <class Program, class Stage>
u32 stage_states(Program& program, std::array<u32, 2> rows, u64 states,
                 typename Program::Offer* offers, u32 count, const Stage& stage) {
  for_each_bit(states, [&](u32 state) {
    const auto passes = [&](u32 row) {
      return row == 0 || program.restrict(offers[count], row, count);
    };
    const bool active = stage(state, count);
    count += static_cast<u32>(passes(rows[0]) && passes(rows[1])) & static_cast<u32>(active);
  });
  return count;
}

template <class Program>
class Push {
 public:
  Push(Program& program, const Product& graph)
      : program_(program),
        graph_(graph),
        label_rows_(graph.has_pattern() ? nullptr : graph.label_rows()) {}

  /// Offers the value of each tail, of at most `chunk_slots`, along its arcs.
  void operator()(std::span<const Slot> tails, RowPart part) {
    const Side out = graph_.out;
    u32 count = 0;
    u64 plain = 0;
    if (part.count == 1 && !graph_.has_pattern() && graph_.cut_tails.empty()) {
      for (const Slot tail : tails) {
        const EdgeIndex* offsets = out.offsets + tail;
        const u64 arc = offsets[0];
        rows_[plain++] = {arc, offsets[1], program_.sender(tail)};
        prefetch_group(out, arc);
      }
    } else {
      for (const Slot tail : tails) {
        const NodeId node = graph_.node_of(tail);
        Row row{out.offsets[node], out.offsets[node + 1], program_.sender(tail)};
        if (part.count > 1) {
          const u64 share = (row.end - row.arc) / part.count + 1;
          row.arc = std::min(row.arc + share * part.number, row.end);
          row.end = std::min(row.arc + share, row.end);
        }
        prefetch_group(out, row.arc);
        if (graph_.has_pattern() || graph_.cut_tails.may_hold(node)) {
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

  void prefetch(const Side& out, u64 arc) const {
    fetch_soon(out.neighbours + arc);
    if constexpr (Program::weighted) out.weights.prefetch(arc);
    if (label_rows_ != nullptr) fetch_soon(out.codes + arc);
  }

  void prefetch_group(const Side& out, u64 arc) const {
    prefetch(out, arc);
    prefetch(out, arc + group - 1);
  }

  /// Whole groups are staged, and the next row overwrites what lay past this one.
  u32 stage_plainly(u64 row_count, u64 count) {
    using Group [[gnu::vector_size(4 * group), gnu::aligned(4), gnu::may_alias]] = u32;
    const Side out = graph_.out;
    const u64 arc_count = graph_.arc_count;
    const bool labelled = label_rows_ != nullptr && out.codes != nullptr;
    const auto stage_group = [&](typename Program::Sender send, u64 arc, u64 size) {
      Offer* offers = &offers_[count];
      if (arc + group <= arc_count) [[likely]] {
        const auto copy = [](u32* to, const u32* from) {
          *reinterpret_cast<Group*>(to) = *reinterpret_cast<const Group*>(from);
        };
        copy(&heads_[count], out.neighbours + arc);
        if (labelled) copy(&codes_[count], out.codes + arc);
#pragma omp simd
        for (u64 next = 0; next < group; ++next) offers[next] = send(out.weights, arc + next);
      } else {
        stage_last_arcs({arc, arc + size, send}, count);
      }
      count += size;
    };
    for (const Row *row = rows_.data(), *last = row + row_count; row != last; ++row) {
      auto [arc, end, send] = *row;
      if (end - arc > group) {
        const Row& coming = row[ahead];
        for (u64 line = 1; line <= 3; ++line)
          prefetch(out, std::min(coming.arc + group - 1 + 16 * line, coming.end + group - 1));
        do {
          stage_group(send, arc, group);
          arc += group;
          if (count >= block_arcs) [[unlikely]]
            count = hand_on(static_cast<u32>(count));
        } while (end - arc > group);
      }
      stage_group(send, arc, end - arc);
      if (count >= block_arcs) [[unlikely]]
        count = hand_on(static_cast<u32>(count));
    }
    return static_cast<u32>(count);
  }

  /// A whole group would end past the arrays.
  [[gnu::noinline, gnu::cold]] void stage_last_arcs(Row row, u64 place) {
    for (; row.arc < row.end; ++row.arc, ++place) {
      heads_[place] = graph_.out.neighbours[row.arc];
      codes_[place] = graph_.out.code(row.arc);
      offers_[place] = row.send(graph_.out.weights, row.arc);
    }
  }

  [[gnu::noinline]] u32 stage_with_care(const Row& row, Slot tail, u32 count) {
    const NodeId node = graph_.node_of(tail);
    const u32 from = graph_.state_of(tail);
    for (u64 arc = row.arc; arc < row.end; ++arc) {
      const NodeId head = graph_.out.neighbours[arc];
      const u32 code = codes_[count] = graph_.out.code(arc);
      const u32 label_row = label_rows_ == nullptr ? graph_.filter.label_row(code) : 0;
      count = stage_states(program_, {label_row, graph_.cut_row(node, head, code)},
                           graph_.filter.states_after(from, code), offers_.data(), count,
                           [&](u32 state, u32 place) {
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
    // A call of its own leaves the registers to the loops that stage.
    vectorised([this, count] {
      const bool barring = label_rows_ != nullptr || !graph_.avoided.empty();
      program_.receive(heads_.data(), offers_.data(), barring ? drop_barred(count) : count);
    });
    return 0;
  }

  u32 drop_barred(u32 count) {
    const u32* label_rows = label_rows_;
    const bool labelled = graph_.out.codes != nullptr;
    const bool avoiding = !graph_.avoided.empty();
    u64 kept = 0;
    for (u32 at = 0; at < count; ++at) {
      const Slot head = heads_[at];
      Offer offer = offers_[at];
      bool passes = label_rows == nullptr ||
                    program_.restrict(offer, label_rows[labelled ? codes_[at] / 2 : 0], at);
      if (const u32 row = avoiding ? graph_.avoid_row(graph_.node_of(head)) : 0; row != 0)
        passes &= program_.restrict(offer, row, at);
      heads_[kept] = head;
      offers_[kept] = offer;
      kept += passes ? 1 : 0;
    }
    return static_cast<u32>(kept);
  }

  Program& program_;
  const Product& graph_;
  /// Set where labels are checked a block at a time; a pattern's arcs are checked one by one.
  const u32* label_rows_;
  std::array<Row, chunk_slots + ahead> rows_;
  std::array<Slot, block_room> heads_;
  std::array<u32, block_room> codes_;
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
    if (heads.empty()) return;
    const Side in = graph_.in;
    const Slot first_slot = first_slot_ = graph_.slot_of(0, graph_.state_of(heads[0]));
    u32 open = 0;
    for (const Slot head : heads) {
      const NodeId node = head - first_slot;
      const u64 arc = in.offsets[node];
      const u64 end = in.offsets[u64{node} + 1];
      if (open < ahead) fetch_soon(in.neighbours + arc);
      rows_[open] = {arc, end, node, 0};
      open += arc != end ? 1 : 0;
    }
    const bool plain =
        !graph_.has_pattern() && graph_.label_rows() == nullptr && graph_.cut_heads.empty();
    for (u32 stride = Program::first_stride; open > 0;
         stride = std::min(2 * stride, longest_stride)) {
      u32 kept = 0;
      for (u32 next = 0; next < open;) {
        const u32 first = next;
        next = plain ? stage_block<true>(first, open, stride)
                     : stage_block<false>(first, open, stride);
        kept = hand_on(first, next, kept);
      }
      open = kept;
    }
  }

 private:
  using Offer = typename Program::Offer;
  static constexpr u32 ahead = 64;

  /// The arcs of one head that are still to be read, and where its offers end in the block.
  struct Row {
    u64 arc;
    u64 end;
    NodeId head;
    u32 staged;
  };

  static u32 is_active(const u64* active, Slot tail) {
    return active != nullptr ? test_bit(active, tail) : 1;
  }

  auto test_for(Slot head) const {
    if constexpr (requires { program_.test_for(head); }) {
      return program_.test_for(head);
    } else {
      return [](Slot, const Offer&) { return 1U; };
    }
  }

  /// Returns the first row that it left out.
  template <bool plain>
  u32 stage_block(u32 next, u32 open, u32 stride) {
    const Side in = graph_.in;
    const u64* active = active_;
    const u32* label_rows = graph_.label_rows();
    for (u32 count = 0; next < open && count < block_arcs; ++next) {
      const u64 coming = rows_[std::min(next + ahead, open - 1)].arc;
      fetch_soon(in.neighbours + coming);
      if (stride > 4) fetch_soon(in.neighbours + coming + std::min(stride, 16U) - 1);
      if (!plain && in.codes != nullptr) fetch_soon(in.codes + coming);
      Row& row = rows_[next];
      const u64 stop = std::min(row.arc + stride, row.end);
      if (!plain && (graph_.has_pattern() || graph_.cut_heads.may_hold(row.head))) {
        vectorised([&row, stop, count, this] { row.staged = stage_with_care(row, stop, count); });
        count = row.staged;
        continue;
      }
      const auto helps = test_for(first_slot_ + row.head);
      const auto stage = [&](u64 arc) {
        const NodeId tail = in.neighbours[arc];
        Offer offer = program_.offer(tail, in.weights, arc);
        const bool passes = plain || label_rows == nullptr ||
                            program_.restrict(offer, label_rows[in.code(arc) / 2], count);
        offers_[count] = offer;
        count += is_active(active, tail) & static_cast<u32>(passes) & helps(tail, offer);
      };
      if (Program::first_stride == 2 && stride == 2) {
        // A lone arc is offered twice, which spares a branch.
        stage(row.arc);
        stage(stop - 1);
      } else {
        for (u64 arc = row.arc; arc < stop; ++arc) stage(arc);
      }
      row.arc = stop;
      row.staged = count;
    }
    return next;
  }

  u32 stage_with_care(Row& row, u64 stop, u32 count) {
    const Side in = graph_.in;
    const Filter filter = graph_.filter;
    const NodeId head = row.head;
    const u32 to = graph_.state_of(first_slot_);
    const bool cut = graph_.cut_heads.may_hold(head);
    u64 arc = row.arc;
    for (; arc < stop && count < block_arcs; ++arc) {
      const NodeId node = in.neighbours[arc];
      const u32 code = in.code(arc);
      count = stage_states(
          program_, {filter.label_row(code), cut ? graph_.cut_row(node, head, code) : 0},
          filter.states_before(to, code), offers_.data(), count, [&](u32 state, u32 place) {
            const Slot tail = graph_.slot_of(node, state);
            offers_[place] = program_.offer(tail, in.weights, arc);
            return is_active(active_, tail) != 0;
          });
    }
    row.arc = arc;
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
    const bool avoiding = !graph_.avoided.empty();
    const Slot first_slot = first_slot_;
    u32 begin = 0;
    for (u32 at = first; at < last; ++at) {
      const Row& row = rows_[at];
      const u32 end = row.staged;
      const bool sated = program_.absorb(first_slot + row.head,
                                         std::span<const Offer>(&offers_[begin], end - begin),
                                         avoiding ? graph_.avoid_row(row.head) : 0);
      begin = end;
      const bool more = row.arc < row.end;
      rows_[kept] = row;
      kept += static_cast<u32>(!sated) & static_cast<u32>(more);
    }
    return kept;
  }

  Program& program_;
  const Product& graph_;
  const u64* active_;
  /// Of the one state that all the heads are in.
  Slot first_slot_ = 0;
  std::array<Row, chunk_slots> rows_;
  std::array<Offer, block_room> offers_;
};

}  // namespace kleene::cpu
