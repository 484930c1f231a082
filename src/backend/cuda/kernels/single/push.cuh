// Push: each frontier slot offers its value along its arcs.
//
// In the first phase of a round, a thread takes a slot and walks its row if that is short;
// long rows are cut into chunks, which the team shares in the second, after a barrier. The
// four push topologies differ only in who takes the frontier and where the next one goes. In a wave
// each block keeps what it finds and goes on at once, so a round costs a block barrier, not a
// grid's.
#pragma once

#include "backend/cuda/kernels/single/offering.cuh"

namespace kleene::device::single {

template <class V>
class Push : Offering<V> {
 public:
  using Value = typename V::Value;
  using Team = typename V::Team;

  using Offering<V>::Offering;

  Progress<V> expand_frontier() {
    const auto& round = search_.round();
    const bool alone = round.topology == Topology::warp_sparse;
    if (alone && Team::block() != 0) return {};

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
    return progress();
  }

  /// Gives a group to each chunk; they belong to the last of the rounds that the first phase ran.
  /// Or, as a first phase, to each queued slot, which spares middling rows the second.
  Progress<V> expand_in_groups() {
    const auto& round = search_.round();
    const bool chunks = round.phase == Phase::chunks;
    const u32 count = chunks ? round.chunks : round.queued;
    cells_.enter_step(round.steps - 1);
    for_each_group<V>(count, [&](u32 index) {
      SlotArcs<V> row;
      Value value = 0;
      if (!chunks) {
        row = take_row(index < count ? search_.queue(round.number)[index] : Entry<V::bits>{no_node},
                       value);
      } else if (index < count) {
        row = search_.chunk_list().at(index);
        value = cells_.frontier_value(row.slot);
      }
      for (auto range = own_part(row.range); warp_any(!range.empty());
           range.advance(group_threads)) {
        this->template offer_along<true>(row.slot, value, arcs_.front(range));
      }
    });
    if (!chunks && threadIdx.x == 0) search_.shared.counts.steps = 1;
    return progress();
  }

 private:
  using Offering<V>::search_;
  using Offering<V>::arcs_;
  using Offering<V>::cells_;
  using Offering<V>::next_;
  using Offering<V>::progress;

  /// What is left of an entry's row for its group to walk, once a long row has gone to the chunks.
  SlotArcs<V> take_row(Entry<V::bits> entry, Value& value) {
    ArcRange<V> row;
    if (entry.slot != no_node) {
      row = arcs_.row(search_.node_of(entry.slot));
      value = cells_.frontier_value(entry.slot);
    }
    const bool current = entry.slot != no_node && cells_.is_current(entry, value);
    const bool ready = current && cells_.is_ready(value);
    if (!ready) row = {};
    if (ready && leads_group()) next_.counts().note_expanded(row.end - row.begin);
    put_off(current && !ready && leads_group() ? entry.slot : no_node, value);

    const bool heavy = row.end - row.begin > 2 * chunk_arcs;
    const ArcRange<V> left =
        search_.chunk_list().add(entry.slot, heavy && leads_group() ? row : ArcRange<V>{});
    const auto begin = from_lane(left.begin, lane_id() / group_threads * group_threads);
    if (heavy) row.begin = begin;
    return {entry.slot, row};
  }

  /// Called by whole warps. Leaves a slot for a later round.
  void put_off(u32 slot, Value value) {
    if (!warp_any(slot != no_node)) return;
    if (slot != no_node && !cells_.is_ready(value)) next_.counts().flags |= waited;
    next_.template add<1>({slot}, {value});
  }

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
    put_off(current && !ready ? entry.slot : no_node, value);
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
      if (heavy) {
        arcs = {};
      } else if (more) {
        rest.begin += head_arcs;
      }
    }
    if (slot != no_node) next_.counts().note_expanded(degree);
    for (;; rest.advance()) {
      this->template offer_along<false>(slot, value, arcs);
      if (!warp_any(!rest.empty())) break;
      arcs = arcs_.front(rest);
    }
  }
};

}  // namespace kleene::device::single
