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
//   expect(tail)                  optional: that test is soon to be asked of this tail
//   weighted                      whether offers read the weights
//   first_stride                  the arcs of a head to pull before asking `absorb`
//   lookahead, prefetch(offer)    `absorb` may read this many offers past its last
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "backend/cpu/frontier.hpp"
#include "backend/cpu/product.hpp"
#include "core/vector_isa.hpp"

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

template <class Program>
class Push {
 public:
  Push(Program& program, const Product& graph)
      : program_(program),
        graph_(graph),
        coded_(graph.reads_codes() && graph.out.codes != nullptr) {
    if (graph.reads_codes() && !coded_) codes_.fill(0);
  }

  /// Offers the value of each tail, of at most `chunk_slots`, along its arcs.
  void operator()(std::span<const Slot> tails, RowPart part) {
    u64 states = 1;
    if (graph_.has_pattern()) {
      states = 0;
      for (const Slot tail : tails) states |= bit_of(graph_.state_of(tail));
      states &= graph_.leaving_states;
    }
    std::array<NodeId, chunk_slots> own;
    for_each_bit(states, [&](u32 state) {
      state_ = state;
      const std::span<const NodeId> nodes =
          graph_.has_pattern() ? nodes_in_state(tails, own) : tails;
      find_rows(nodes);
      if (part.count > 1) take_part(nodes.size(), part);
      hand_on(stage_plainly(nodes.size(), graph_.cut_tails.empty() ? 0 : stage_cut_rows(nodes)));
    });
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
    if (coded_) fetch_soon(out.codes + arc);
  }

  std::span<const NodeId> nodes_in_state(std::span<const Slot> tails,
                                         std::span<NodeId> room) const {
    const u32 stride = graph_.stride;
    const Slot first = graph_.slot_of(0, state_);
    u64 count = 0;
    for (const Slot tail : tails) {
      room[count] = tail - first;
      count += tail - first < stride ? 1 : 0;
    }
    return room.first(count);
  }

  void find_rows(std::span<const NodeId> nodes) {
    const Side out = graph_.out;
    const Slot first = graph_.slot_of(0, state_);
    Row* row = rows_.data();
    for (const NodeId node : nodes) {
      const EdgeIndex* offsets = out.offsets + node;
      const u64 arc = offsets[0];
      *row++ = {arc, offsets[1], program_.sender(first + node)};
      prefetch(out, arc);
      prefetch(out, arc + group - 1);
    }
    for (u64 next = 0; next < ahead; ++next) row[next].arc = row[next].end = 0;
  }

  [[gnu::noinline]] void take_part(u64 row_count, RowPart part) {
    for (Row& row : std::span(rows_).first(row_count)) {
      const u64 share = (row.end - row.arc) / part.count + 1;
      row.arc = std::min(row.arc + share * part.number, row.end);
      row.end = std::min(row.arc + share, row.end);
    }
  }

  /// Stages the rows that may have a cut arc, and empties them. Returns the count of the block.
  [[gnu::noinline]] u32 stage_cut_rows(std::span<const NodeId> nodes) {
    u32 count = 0;
    graph_.cut_tails.for_each_candidate(nodes, [&](u64 at) {
      for (Row& row = rows_[at]; row.arc < row.end; ++row.arc) {
        stage_arc(row, count);
        const u32 cut = graph_.cut_row(nodes[at], heads_[count], codes_[count]);
        if (cut == 0 || program_.restrict(offers_[count], cut, count)) ++count;
        if (count >= block_arcs) count = hand_on(count);
      }
    });
    return count;
  }

  void stage_arc(const Row& row, u64 place) {
    heads_[place] = graph_.out.neighbours[row.arc];
    codes_[place] = graph_.out.code(row.arc);
    offers_[place] = row.send(graph_.out.weights, row.arc);
  }

  /// Whole groups are staged, and the next row overwrites what lay past this one.
  u32 stage_plainly(u64 row_count, u64 count) {
    using Group [[gnu::vector_size(4 * group), gnu::aligned(4), gnu::may_alias]] = u32;
    const Side out = graph_.out;
    const u64 arc_count = graph_.arc_count;
    const bool coded = coded_;
    const auto stage_group = [&](typename Program::Sender send, u64 arc, u64 size) {
      Offer* offers = &offers_[count];
      if (arc + group <= arc_count) [[likely]] {
        const auto copy = [](u32* to, const u32* from) {
          *reinterpret_cast<Group*>(to) = *reinterpret_cast<const Group*>(from);
        };
        copy(&heads_[count], out.neighbours + arc);
        if (coded) copy(&codes_[count], out.codes + arc);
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
    for (; row.arc < row.end; ++row.arc) stage_arc(row, place++);
  }

  /// Returns the count of the block that is left: 0.
  u32 hand_on(u32 count) {
    if (!graph_.avoided.empty()) count = drop_avoided(count);
    if (graph_.label_rows() != nullptr) vectorised([&] { count = drop_barred_labels(count); });
    if (graph_.has_pattern()) count = follow_pattern(count);
    receive(heads_.data(), offers_.data(), count);
    return 0;
  }

  /// A call of its own leaves the registers to the loops that stage.
  void receive(Slot* heads, Offer* offers, u32 count) {
    vectorised([=, this] { program_.receive(heads, offers, count); });
  }

  void move(u64 from, u64 to) {
    heads_[to] = heads_[from];
    if (coded_) codes_[to] = codes_[from];
    offers_[to] = offers_[from];
  }

  [[gnu::noinline]] u32 drop_avoided(u32 count) {
    // The last offer, which fills the gap, has been checked already.
    graph_.avoided.for_each_candidate(std::span(heads_).first(count), [&](u64 at) {
      const u32 row = graph_.avoid_row(heads_[at]);
      if (row != 0 && !program_.restrict(offers_[at], row, static_cast<u32>(at))) move(--count, at);
    });
    return count;
  }

  u32 drop_barred_labels(u32 count) {
    const u32* label_rows = graph_.label_rows();
    u64 kept = 0;
#pragma GCC unroll 2
    for (u32 at = 0; at < count; ++at) {
      const bool passes = program_.restrict(offers_[at], label_rows[codes_[at] / 2], at);
      move(at, kept);
      kept += passes ? 1 : 0;
    }
    return static_cast<u32>(kept);
  }

  /// Turns each head into its slot in the first state that its arc leads to, and hands on those in
  /// any further states. Returns the count of the block.
  [[gnu::noinline]] u32 follow_pattern(u32 count) {
    const Filter filter = graph_.filter;
    const u32 from = state_;
    const u32 stride = graph_.stride;
    std::array<Slot, block_room> more_heads;
    std::array<Offer, block_room> more_offers;
    u32 more = 0;
    u64 kept = 0;
    for (u32 at = 0; at < count; ++at) {
      const u64 states = filter.states_after(from, codes_[at]);
      const NodeId head = heads_[at];
      for_each_bit(states & (states - 1), [&](u32 state) {
        more_heads[more] = state * stride + head;
        more_offers[more++] = offers_[at];
      });
      if (more >= block_arcs)
        receive(more_heads.data(), more_offers.data(), std::exchange(more, 0));
      heads_[kept] = std::countr_zero(states | bit_of(63)) * stride + head;
      offers_[kept] = offers_[at];
      kept += states != 0 ? 1 : 0;
    }
    if (more != 0) receive(more_heads.data(), more_offers.data(), more);
    return static_cast<u32>(kept);
  }

  Program& program_;
  const Product& graph_;
  /// The arcs have codes, and the filter reads them.
  bool coded_;
  /// That of the tails at hand.
  u32 state_ = 0;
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
    for (u32 stride = Program::first_stride; open > 0;
         stride = std::min(2 * stride, longest_stride)) {
      u32 kept = 0;
      for (u32 next = 0; next < open;) {
        const u32 first = next;
        next = stage_block(first, open, stride);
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
  u32 stage_block(u32 next, u32 open, u32 stride) {
    const Side in = graph_.in;
    const u64* active = active_;
    const u32* label_rows = graph_.label_rows();
    const bool coded = graph_.reads_codes();
    const bool cuts = !graph_.cut_heads.empty();
    const u64 last_arc = graph_.arc_count - 1;
    for (u32 count = 0; next < open && count < block_arcs; ++next) {
      const Row& later = rows_[std::min(next + ahead, open - 1)];
      const u64 coming = later.arc;
      const u64 last = later.end - 1;
      const auto fetch = [&](const u32* column) {
        fetch_soon(column + coming);
        for (u32 reach = 15; stride > 4 && reach < std::min(stride, 48U) + 15; reach += 16)
          fetch_soon(column + std::min(coming + std::min(reach, stride - 1), last));
      };
      fetch(in.neighbours);
      if (coded && in.codes != nullptr) fetch(in.codes);
      Row& row = rows_[next];
      const u64 stop = std::min(row.arc + stride, row.end);
      if (coded && graph_.has_pattern()) {
        vectorised([&row, stop, count, this] { row.staged = stage_states(row, stop, count); });
        count = row.staged;
        continue;
      }
      const auto helps = test_for(first_slot_ + row.head);
      const auto stage = [&](u64 arc, const auto& passes) {
        const NodeId tail = in.neighbours[arc];
        if constexpr (requires { program_.expect(tail); })
          program_.expect(in.neighbours[std::min<u64>(arc + 48, last_arc)]);
        Offer offer = program_.offer(tail, in.weights, arc);
        const u32 kept = passes(offer, tail, arc) ? 1 : 0;
        offers_[count] = offer;
        count += kept & is_active(active, tail) & helps(tail, offer);
      };
      const auto stage_all = [&](const auto& passes) {
        for (u64 arc = row.arc; arc < stop; ++arc) stage(arc, passes);
      };
      const auto freely = [](Offer&, NodeId, u64) { return true; };
      const auto by_label = [&](Offer& offer, NodeId, u64 arc) {
        return program_.restrict(offer, label_rows[in.code(arc) / 2], count);
      };
      if (cuts && graph_.cut_heads.may_hold(row.head)) [[unlikely]] {
        stage_all([&](Offer& offer, NodeId tail, u64 arc) {
          if (coded && !by_label(offer, tail, arc)) return false;
          return !graph_.cut_tails.may_hold(tail) ||
                 program_.restrict(offer, graph_.cut_row(tail, row.head, in.code(arc)), count);
        });
      } else if (coded) {
        stage_all(by_label);
      } else if (Program::first_stride == 2 && stride == 2) {
        // A lone arc is offered twice, which spares a branch.
        stage(row.arc, freely);
        stage(stop - 1, freely);
      } else {
        stage_all(freely);
      }
      row.arc = stop;
      row.staged = count;
    }
    return next;
  }

  u32 stage_states(Row& row, u64 stop, u32 count) {
    const Side in = graph_.in;
    const Filter filter = graph_.filter;
    const NodeId head = row.head;
    const u32 to = graph_.state_of(first_slot_);
    const bool cut = graph_.cut_heads.may_hold(head);
    u64 arc = row.arc;
    for (; arc < stop && count < block_arcs; ++arc) {
      const NodeId node = in.neighbours[arc];
      const u32 code = in.code(arc);
      const std::array rows{filter.label_row(code), cut ? graph_.cut_row(node, head, code) : 0};
      for_each_bit(filter.states_before(to, code), [&](u32 state) {
        const Slot tail = graph_.slot_of(node, state);
        Offer& offer = offers_[count] = program_.offer(tail, in.weights, arc);
        const auto passes = [&](u32 by) { return by == 0 || program_.restrict(offer, by, count); };
        if (passes(rows[0]) && passes(rows[1])) count += is_active(active_, tail);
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
