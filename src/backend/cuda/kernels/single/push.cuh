// Push: each frontier slot offers its value along its arcs.
//
// A round has two halves. In the first, a thread takes a slot and walks its row if that is short;
// long rows are cut into chunks, which the team shares in the second half, after a barrier. The
// four push topologies differ only in who takes the frontier and where the next one goes. In a wave
// each block keeps what it finds and goes on at once, so a round costs a block barrier, not a
// grid's.
#pragma once

#include "backend/cuda/kernels/single/frontier.cuh"

namespace kleene::device::single {

template <class V>
class Push {
 public:
  using Value = typename V::Value;
  using Team = typename V::Team;
  using Slots = Pack<u32, 4>;
  using Offers = Pack<Value, 4>;

  explicit Push(const Search<V>& search)
      : search_(search),
        arcs_(search.p.push),
        cells_(search),
        next_(search, search.round().topology == Topology::hybrid) {}

  void seed() {
    const u32 query = search_.round().query;
    const u32 end = search_.first_seed(query + 1);
    for (u32 first = search_.first_seed(query) + Team::warp() * 32; first < end;
         first += Team::threads()) {
      const u32 node = first + lane_id() < end ? search_.seed(first + lane_id()) : no_node;
      for (u64 states = search_.start_states(); states != 0;) {
        const u32 state = pop_lowest(states);
        const u32 slot = node == no_node ? no_node : search_.slot_of(state, node);
        if (slot != no_node) {
          cells_.attempt(slot, 0);
          cells_.record(slot, 0);
        }
        next_.template add<1>({slot}, {0});
      }
    }
    publish();
  }

  void expand_frontier() {
    const auto& round = search_.round();
    const bool alone = round.topology == Topology::warp_sparse;
    if (alone && Team::block() != 0) return;

    // Neighbouring entries are neighbours in the graph, so a block takes a stretch of the queue.
    const u32 share = alone ? round.queued : (round.queued + Team::blocks() - 1) / Team::blocks();
    const u32 first = least(Team::block() * share, round.queued);
    const Entry<V::bits>* entries = search_.queue(round.number) + first;
    u32 count = least(share, round.queued - first);

    u32 step = 0;
    for (bool handing_back = false;;) {
      const bool last = handing_back || step + 1 == round.steps;
      cells_.enter_step(step);
      next_.enter_wave_step(last ? next_.no_wave : step);
      if (!last && threadIdx.x == 0) search_.shared.wave_counts[(step + 1) % 3] = {};
      take(entries, count, step == 0 && round.in_bitmap, handing_back);
      if (!handing_back) ++step;
      if (last) break;

      __syncthreads();
      const WaveCounts counts = next_.wave_counts();
      if (counts.queued == 0) break;
      entries = search_.shared.wave_queues[(step - 1) % 2];
      count = least(counts.queued, wave_capacity);
      handing_back = counts.leaked || !counts.progressed || (alone && has_outgrown_a_block(count));
    }
    if (threadIdx.x == 0) search_.shared.counts.steps = step;
    publish();
  }

  /// `steps` rounds ran in the first half; the chunks belong to the last of them.
  void expand_chunks(u32 steps) {
    cells_.enter_step(steps - 1);
    for_each_chunk(search_, [&](u32 slot, ArcRange<V> range) {
      const Value value = slot == no_node ? 0 : cells_.frontier_value(slot);
      for (; warp_any(!range.empty()); range.advance(chunk_threads)) {
        offer_along<true>(slot, value, arcs_.front(range));
      }
    });
    publish();
  }

 private:
  bool has_outgrown_a_block(u32 count) const {
    const TopologyRule& rule = search_.p.rule;
    return rule.allowed != topology_bit(Topology::warp_sparse) &&
           count * search_.p.mean_degree >
               rule.thresholds.solo_edges * (1 + rule.thresholds.margin);
  }

  /// Takes the queue's entries and then the bitmap's slots, in one loop so that its body, which is
  /// most of the kernel, is compiled once.
  void take(const Entry<V::bits>* entries, u32 count, bool with_bitmap, bool handing_back) {
    const bool alone = search_.round().topology == Topology::warp_sparse;
    const u32 warps = alone ? blockDim.x / 32 : Team::warps();
    u32 word = alone ? threadIdx.x / 32 : Team::warp();
    BitDealer dealer;
    for (u32 first = threadIdx.x - lane_id();; first += entries != nullptr ? blockDim.x : 32) {
      while (first >= count) {
        if (!with_bitmap || word >= search_.words()) return;
        dealer = take_word(word + lane_id() * warps);
        word += warps * 32;
        entries = nullptr;
        first = 0;
        count = dealer.total();
      }
      Entry<V::bits> entry = {no_node};
      if (entries == nullptr) {
        entry.slot = dealer.deal(first + lane_id());
      } else if (first + lane_id() < count) {
        entry = entries[first + lane_id()];
      }
      take_entry(entry, entries != nullptr, handing_back);
    }
  }

  BitDealer take_word(u32 word) {
    u32* bitmap = search_.pending_bitmap(search_.round().number);
    u32 bits = word < search_.words() ? bitmap[word] : 0;
    if (bits != 0) bitmap[word] = 0;
    if (!V::bits && bits != 0 && next_.is_bitmap()) {
      // From bitmap to bitmap, slots that wait move on a word at a time.
      Value floor = V::Program::unreached;
      const u32 ready = cells_.ready_bits(word, bits, floor);
      if (ready != bits) next_.counts().flags |= waited;
      next_.add_word(word, bits & ~ready, floor);
      bits = ready;
    }
    return {bits, word * 32};
  }

  void take_entry(Entry<V::bits> entry, bool stamped, bool handing_back) {
    FourArcs<V> head;
    Value value = 0;
    if (entry.slot != no_node) {
      // Both loads start before either is needed: their latency is the round's.
      if (!handing_back) head = arcs_.head(search_.node_of(entry.slot));
      value = cells_.frontier_value(entry.slot);
    }
    const bool current = entry.slot != no_node && (!stamped || cells_.is_current(entry, value));
    const bool ready = current && !handing_back && cells_.is_ready(value);
    if (!handing_back) expand(ready ? entry.slot : no_node, value, ready ? head : FourArcs<V>{});
    if (!warp_any(current && !ready)) return;
    if (current && !cells_.is_ready(value)) next_.counts().flags |= waited;
    next_.template add<1>({current && !ready ? entry.slot : no_node}, {value});
  }

  /// Called by whole warps.
  void expand(u32 slot, Value value, FourArcs<V> arcs) {
    u32 degree = 0;
    for (const u32 node : arcs.nodes.at) degree += node != no_node;
    ArcRange<V> rest;
    const bool more = arcs.take_more_mark();
    if (warp_any(more)) {
      if (more) {
        rest = arcs_.row(search_.node_of(slot));
        degree = rest.end - rest.begin;
      }
      const bool heavy = degree > light_row_arcs;
      const ArcRange<V> left = search_.chunk_list().add(slot, heavy ? rest : ArcRange<V>{});
      if (heavy) {
        rest = left;
        if (next_.in_wave()) next_.wave_counts().leaked = 1;
      }
      if (more) {
        arcs = arcs_.front(rest);
        rest.advance();
      }
    }
    if (slot != no_node) next_.counts().note_expanded(degree);
    for (;; rest.advance()) {
      offer_along<false>(slot, value, arcs);
      if (!warp_any(!rest.empty())) break;
      arcs = arcs_.front(rest);
    }
  }

  template <bool chunk>
  void offer_along(u32 slot, Value value, const FourArcs<V>& arcs) {
    Offers offers;
    Slots heads = arcs.nodes;
    for (u32 k = 0; k < 4; ++k) {
      offers.at[k] = V::Program::extend(value, arcs.weights.at[k]);
      if (!cells_.within_limit(offers.at[k])) heads.at[k] = no_node;
    }
    if constexpr (!V::restricted) {
      offer_to<chunk>(heads, offers, [](u32 places) { return places; });
    } else {
      const u32 state = search_.state_of(slot);
      const u32 tail = search_.node_of(slot);
      u64 states[4];
      for (u32 k = 0; k < 4; ++k) {
        states[k] =
            heads.at[k] == no_node ? 0 : search_.filter().states_after(state, arcs.codes.at[k]);
      }
      while (warp_any((states[0] | states[1] | states[2] | states[3]) != 0)) {
        Slots slots;
        for (u32 k = 0; k < 4; ++k) {
          slots.at[k] =
              states[k] == 0 ? no_node : search_.slot_of(pop_lowest(states[k]), heads.at[k]);
        }
        offer_to<chunk>(slots, offers, [&](u32 places) {
          return keep_if(places, [&](u32 k) {
            return search_.admits(tail, heads.pick(k), arcs.codes.pick(k));
          });
        });
      }
    }
  }

  /// `admitted` narrows a set of the four places to those that the filter lets through.
  template <bool chunk, class Admitted>
  void offer_to(Slots slots, const Offers& offers, Admitted admitted) {
    // A load is cheaper than an atomic, but a wave is bound by latency and cannot wait for both.
    if (chunk || V::restricted || !next_.in_wave()) {
      u32 promising = 0;
      for (u32 k = 0; k < 4; ++k) {
        promising |= u32{slots.at[k] != no_node && cells_.could_improve(slots.at[k], offers.at[k])}
                     << k;
      }
      promising = admitted(promising);
      for (u32 k = 0; k < 4; ++k) {
        if ((promising >> k & 1) == 0) slots.at[k] = no_node;
      }
    }

    if (chunk && !V::bits && next_.is_bitmap()) {
      // Marking a slot twice does no harm, so nobody waits to hear who won.
      for (u32 k = 0; k < 4; ++k) {
        if (slots.at[k] != no_node) cells_.attempt(slots.at[k], offers.at[k]);
      }
    } else {
      Value before[4] = {};
      for (u32 k = 0; k < 4; ++k) {
        if (slots.at[k] == no_node) continue;
        before[k] = cells_.attempt(slots.at[k], offers.at[k]);
        if (!chunk && next_.in_wave())
          prefetch_to_l2(arcs_.head_address(search_.node_of(slots.at[k])));
      }
      bool progressed = false;
      for (u32 k = 0; k < 4; ++k) {
        if (slots.at[k] != no_node && cells_.succeeded(before[k], slots.at[k], offers.at[k])) {
          cells_.record(slots.at[k], offers.at[k]);
          if (chunk && V::bits) sample_degree(slots.at[k]);
          progressed = true;
        } else {
          slots.at[k] = no_node;
        }
      }
      if (!chunk && progressed && next_.in_wave()) next_.wave_counts().progressed = 1;
    }
    next_.add(slots, offers);
  }

  /// A few hubs can make a small frontier worth a pull. A sample tells, at an eighth of the loads.
  void sample_degree(u32 slot) {
    constexpr u32 one_in = 8;
    if (slot % one_in != 0) return;
    const ArcRange<V> row = arcs_.row(search_.node_of(slot));
    next_.counts().pending_arcs += (row.end - row.begin) * one_in;
  }

  void publish() const {
    cells_.publish();
    next_.publish();
  }

  const Search<V>& search_;
  Arcs<V> arcs_;
  Cells<V> cells_;
  NextFrontier<V> next_;
};

}  // namespace kleene::device::single
