// Between rounds: one thread of each block adds up what happened and plans the next round. All of
// them compute the same plan from the same counts, so none has to wait for another's decision.
#pragma once

#include "backend/cuda/kernels/single/trail.cuh"

namespace kleene::device::single {

template <class V>
class Steering {
 public:
  using Value = typename V::Value;
  using Team = typename V::Team;

  explicit Steering(const Search<V>& search)
      : search_(search), p_(search.p), shared_(search.shared), round_(search.shared.round) {}

  void begin_query(u32 query) {
    round_.query = query;
    round_.phase = Phase::frontier;
    round_.topology = Topology::sparse;
    round_.level = ~0U;  // Seeding is the round that finds level 0.
    round_.seen_side = 0;
    round_.limit = p_.ordered ? search_.limit(query) : V::Program::unreached - 1;
    round_.floor = round_.window = lowest<Value>;
    *shared_.tally = {};
    Trail<V>(search_).begin();
    shared_.slots_found = 0;
    shared_.gain = 1;
    shared_.fullness = 1;
  }

  /// Before the barrier.
  void publish() {
    if (round_.phase == Phase::paused) return;
    if constexpr (V::bits) fold_claims();
    RoundCounts& own = shared_.counts;
    own.flags |= shared_.logbook.reasons_to_stop(p_, round_.query);
    if constexpr (V::whole_grid) hand_in(own, *p_.commons, round_.number);
  }

  /// After the barrier. If the round has another phase, other blocks already add to its counts, and
  /// only `chunks` and `steps` are settled.
  void decide() {
    if (round_.phase == Phase::paused) {
      round_.phase = Phase::frontier;
      return;
    }
    const RoundCounts counts = search_.team_counts();
    round_.steps = counts.steps;
    if (round_.phase == Phase::frontier && counts.chunks != 0) {
      round_.chunks = least(counts.chunks, p_.chunk_capacity);
      round_.phase = Phase::chunks;
    } else if (round_.phase != Phase::marks && search_.only_marks()) {
      round_.phase = Phase::marks;
    } else {
      end_round(counts);
    }
  }

 private:
  void end_round(const RoundCounts& counts) {
    const bool seeding = counts.steps == 0;
    if (!seeding) shared_.logbook.record(round_.topology, counts);
    if constexpr (!V::whole_grid) shared_.counts = {};
    shared_.wave_counts[0] = {};
    ++round_.number;
    round_.level += seeding ? 1 : counts.steps;
    if (topology_bit(round_.topology) & pull_topologies) {
      ++round_.seen_side;
      Trail<V>(search_).lose();
    }
    round_.queued = least(counts.queued, p_.queue_capacity);
    round_.in_bitmap = counts.flags & marked;

    const bool targets_settled =
        p_.ordered && search_.has_targets() && !(counts.flags & unsettled_target);
    // A block knows how many bits it has set, and needs no empty round to see that they are all.
    const bool full = !V::whole_grid && !V::patterned && (*shared_.tally).reached == p_.node_count;
    const bool converged = counts.pending == 0 || targets_settled ||
                           (V::bits && (full || round_.level >= round_.limit));
    round_.phase =
        shared_.logbook.proceed(p_, converged, counts.flags) ? Phase::frontier : Phase::finished;
    if (round_.phase == Phase::finished) return;

    if (!V::bits && p_.ordered && !seeding) adapt_gain(counts);
    const bool pushed =
        counts.expanded_nodes != 0 && !(topology_bit(round_.topology) & pull_topologies);
    const float degree =
        pushed ? static_cast<float>(counts.expanded_arcs) / counts.expanded_nodes : p_.mean_degree;
    const bool long_rows = degree > p_.rule.thresholds.wave_degree;
    round_.topology = choose_topology(counts, seeding, least(degree, p_.mean_degree), long_rows);
    round_.in_groups = long_rows && !round_.in_bitmap && !fuses();
    round_.steps = steps_to_fuse();
    if constexpr (!V::bits) place_window(counts, degree);
    if (shared_.logbook.paused()) round_.phase = Phase::paused;
  }

  void fold_claims() {
    const Claims claims = shared_.claims;
    if (claims.count == 0) return;
    shared_.claims = {};
    Tally& tally = *shared_.tally;
    const u32 level = round_.level + 1;
    const u64 hops = u64{claims.count} * level + claims.step_sum;
    tally.reached += claims.count;
    tally.magnitude = tally.max = greatest<i64>(tally.max, level + claims.latest_step);
    tally.limbs[0] += hops & 0xffff'ffff;
    tally.limbs[1] += hops >> 32;
  }

  Topology choose_topology(const RoundCounts& counts, bool seeding, float degree, bool long_rows) {
    const float slots = static_cast<float>(p_.linked_count) * p_.filter.state_count;
    const float nodes = least<float>(counts.pending, slots);
    shared_.slots_found += nodes;
    // A bit is final once set. A value is not, so its pull has no early exit and reads every arc,
    // and in an ordered search it would also undo the window's saving.
    const float open =
        V::bits ? greatest(slots - shared_.slots_found, 0.0F) : slots * (p_.ordered ? 64 : 8);
    TopologyRule rule = p_.rule;
    // One block is too slow at scanning a bitmap meant for the grid, and would only list long rows.
    if (((V::whole_grid && round_.in_bitmap) || long_rows) &&
        rule.allowed != topology_bit(Topology::warp_sparse)) {
      rule.allowed &= ~topology_bit(Topology::warp_sparse);
    }
    const float arcs = greatest<float>(counts.pending_arcs, nodes * degree);
    return rule.choose({nodes, arcs, open * p_.mean_degree},
                       seeding ? 0 : topology_bit(round_.topology));
  }

  bool fuses() const {
    return round_.topology == Topology::warp_sparse || round_.topology == Topology::fused_wave;
  }

  u32 steps_to_fuse() const {
    // Bounded, so that targets and the cancel flag are looked at now and then.
    const u32 alone = search_.has_targets() ? 16 : 256;
    if (!fuses()) return 1;
    const u32 steps = round_.topology == Topology::warp_sparse ? alone : p_.fused_rounds;
    if constexpr (!V::bits) return steps;
    return least<u64>(least<u32>(steps, round_.limit - round_.level),
                      shared_.logbook.rounds_left(p_));
  }

  /// A narrow window leaves threads idle and a wide one expands slots that will improve again, so
  /// the width follows the work that the last round did.
  void adapt_gain(const RoundCounts& counts) {
    // Arcs for each thread. Blocks share their multiprocessor, so for them wasted work costs more.
    constexpr float round_load = V::whole_grid ? 64 : 16;
    constexpr float wave_load = V::whole_grid ? 0.1F : 0.25F;
    const float load = fuses() ? wave_load * p_.fused_rounds : round_load;
    const float last = counts.expanded_arcs / (load * Team::threads());
    // On a shallow graph work grows by leaps, so steer by where it is heading.
    const float fullness = last * least(greatest(last / shared_.fullness, 1.0F), 4.0F);
    shared_.fullness = greatest(last, 1e-9F);
    if (fullness > 1.5F) {
      shared_.gain = greatest(shared_.gain * greatest(1 / fullness, 0.25F), 1e-30F);
    } else if (fullness < 0.75F && (counts.flags & waited)) {
      shared_.gain = least(shared_.gain * (fullness < 0.125F ? 2 : 1.25F), 1e30F);
    }
  }

  void place_window(const RoundCounts& counts, float degree) {
    if (!p_.ordered) {
      round_.window = V::Program::unreached;
      return;
    }
    round_.floor = key_of_rank<Value>(counts.floor);
    // The more arcs a node has, the lighter its lightest, and the sooner its neighbours improve.
    const double width =
        p_.first_step * (shared_.gain * (fuses() ? p_.fused_rounds : 1) / greatest(degree, 1.0F));
    if constexpr (V::Program::real) {
      round_.window = key_of_real(real_of_key(round_.floor) + width);
    } else {
      const Value room = V::Program::ceiling - greatest<Value>(round_.floor, 0);
      round_.window = round_.floor + (width < room ? static_cast<Value>(width) : room);
    }
  }

  const Search<V>& search_;
  const Parameters& p_;
  Shared<V>& shared_;
  Round<Value>& round_;
};

}  // namespace kleene::device::single
