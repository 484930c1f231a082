#include "plan/strategy.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kleene {
namespace {

constexpr unsigned wave = topology_bit(Topology::fused_wave);

class Chooser {
 public:
  Chooser(const Search& search, DeviceKind device, unsigned processors,
          std::optional<Topology> topology)
      : search_(search),
        device_(device),
        figures_(figures_of(device)),
        processors_(std::max(processors, 1U)),
        topology_(topology),
        deep_(search.profile.depth >= figures_.deep_rounds),
        bits_(search.analysis != Analysis::distances && search.program == ProgramKind::built_in),
        lacks_lanes_(search.program == ProgramKind::cell_rules ||
                     (search.program == ProgramKind::keyed_rules && device == DeviceKind::cpu)),
        counts_rounds_(search.analysis == Analysis::hops || (bits_ && search.limits)) {}

  Strategy choose(std::optional<Shape> forced) const {
    Strategy strategy = forced ? Strategy{.shape = *forced, .reason = "forced"} : shape();
    if (lacks_lanes_ && strategy.shape == Shape::lanes) {
      strategy = {.shape = search_.query_count < processors_ ? Shape::grid : Shape::block,
                  .reason = "these rules have no lanes on this device"};
    }
    const bool lanes = strategy.shape == Shape::lanes;
    strategy.topologies = lanes ? figures_.lane_topologies : every_topology;
    // One query's values seldom gain from a pull, and rules are compiled while a user waits.
    if (search_.program != ProgramKind::built_in && !lanes) strategy.topologies &= ~pull_topologies;
    strategy.values = bits_ ? levels(strategy) : distances(strategy.shape);
    const bool bit = strategy.values == ValueKind::bit;
    // A bit says nothing of when it was set, so its rounds must stay in step across teams.
    if (bit && counts_rounds_ && strategy.shape != Shape::block) strategy.topologies &= ~wave;
    set_width(strategy);
    // Bit lanes on a GPU write a cell for each node as they go, and fast only in the user's order.
    const bool writes_cells = device_ == DeviceKind::cuda && lanes && bit && search_.every_row;
    strategy.order = writes_cells ? NodeOrder::user : order();
    // An ordered search of one query's values only ever touches a narrow window of them.
    strategy.pulls = lanes || (bit && !deep_ && mean_degree() >= figures_.pull_degree);
    strategy.total_ns = estimate(strategy) + 2 * figures_.launch_ns;
    return strategy;
  }

 private:
  Strategy shape() const {
    const u64 queries = search_.query_count;
    if (search_.arc_count < figures_.one_team_arcs) {
      return {.shape = Shape::block, .reason = "the graph is too small to share a query out"};
    }
    const double touched = search_.profile.reach_share * (1 + mean_degree());
    if (search_.reach_is_known && queries >= processors_ && touched < figures_.narrow_share) {
      return {.shape = Shape::block, .reason = "each search has reached little of the graph"};
    }
    const bool has_lanes = !topology_ || (figures_.lane_topologies & topology_bit(*topology_)) != 0;
    if (deep_ && bits_ && has_lanes && queries >= figures_.deep_lane_queries) {
      if (search_.same_seeds) {
        return {.shape = Shape::lanes,
                .reason = "the queries have the same seeds, and move together"};
      }
      if (!counts_rounds_ && mean_degree() < figures_.chain_degree) {
        return {.shape = Shape::lanes, .reason = "the graph is mostly chains, where bits merge"};
      }
    }
    if (deep_) {
      if (queries < figures_.block_queries.of(bits_))
        return {.reason = "few queries on a deep graph"};
      return {.shape = Shape::block, .reason = "many queries on a deep graph, with thin frontiers"};
    }
    if (!fills_lanes()) {
      if (device_ == DeviceKind::cpu && queries >= u64{2} * processors_)
        return {.shape = Shape::block,
                .reason = "lanes would not pay, and each thread has queries"};
      return {.reason = "too few queries would share lanes"};
    }
    if (!has_lanes) return {.reason = "lanes lack the forced topology"};
    return {.shape = Shape::lanes, .reason = "many queries on a shallow graph, sharing each edge"};
  }

  bool fills_lanes() const {
    const u64 queries = search_.query_count;
    const bool cached = search_.arc_count <= figures_.cached_arcs;
    if (queries < (cached ? figures_.cached_lane_queries : figures_.lane_queries.of(bits_)))
      return false;
    // Searches that reach little of the graph seldom meet.
    const double overlap = search_.same_seeds ? 1 : std::min(2 * search_.profile.reach_share, 1.0);
    if (search_.arc_count < figures_.tiny_arcs &&
        static_cast<double>(queries) * overlap >= figures_.tiny_lanes) {
      return true;
    }
    const ValueKind values = bits_ ? ValueKind::bit : distances(Shape::lanes);
    u64 filled = std::min<u64>(queries, lanes_in(figures_.row_bytes.of(bits_), values));
    if (search_.every_row) {
      // A CPU takes longer to read hops out of lanes than to search for each query.
      if (device_ == DeviceKind::cpu && search_.analysis == Analysis::hops) return false;
      const u64 query_bytes = (search_.value_count() + 1) * (sizeof(NodeId) + sizeof(i64));
      filled = std::min(filled, figures_.batch_output_bytes / query_bytes);
    }
    return static_cast<double>(filled) * overlap >=
           figures_.lanes_per_round.of(bits_) * search_.profile.depth;
  }

  double mean_degree() const {
    return static_cast<double>(search_.arc_count) / std::max(search_.profile.node_count, 1U);
  }

  ValueKind levels(const Strategy& strategy) const {
    const bool wants_wave = topology_
                                ? topology_ == Topology::fused_wave
                                : deep_ && figures_.fuse_deep_hops && strategy.shape == Shape::grid;
    const bool stored = counts_rounds_ && wants_wave && (strategy.topologies & wave) != 0;
    return stored ? ValueKind::narrow32 : ValueKind::bit;
  }

  /// The narrowest kind that is likely to hold. A wrong guess costs one batch, solved again.
  ValueKind distances(Shape shape) const {
    if (search_.real) return ValueKind::real;
    if (search_.program != ProgramKind::built_in) return ValueKind::wide;
    const double likely_max = 2 * (search_.profile.depth + 1) * search_.max_weight;
    ValueKind kind = ValueKind::wide;
    if (search_.ordered && likely_max < 0x1p32) kind = ValueKind::narrow32;
    if (search_.ordered && likely_max < 0x1p16 && shape == Shape::lanes) kind = ValueKind::narrow16;
    return std::max(kind, search_.least_values);
  }

  static u32 lanes_in(u32 row_bytes, ValueKind values) {
    if (values == ValueKind::bit) return row_bytes * 8;
    if (values == ValueKind::narrow16) return row_bytes / 2;
    return row_bytes / (values == ValueKind::narrow32 ? 4 : 8);
  }

  u32 widest(const Strategy& strategy) const {
    if (strategy.shape == Shape::grid) return 1;
    if (strategy.shape == Shape::block) return processors_ * figures_.blocks_per_processor;
    return lanes_in(figures_.row_bytes.of(strategy.values == ValueKind::bit), strategy.values);
  }

  void set_width(Strategy& strategy) const {
    strategy.width = static_cast<u32>(std::clamp<u64>(search_.query_count, 1, widest(strategy)));
    if (strategy.shape != Shape::lanes) return;
    strategy.least_width = lanes_in(figures_.least_row_bytes, strategy.values);
    strategy.width = std::max(std::bit_ceil(strategy.width), strategy.least_width);
  }

  NodeOrder order() const {
    if (deep_) return NodeOrder::locality;
    return search_.profile.skew >= figures_.hub_skew ? NodeOrder::degree : NodeOrder::user;
  }

  double estimate(const Strategy& strategy) const {
    const GraphProfile& profile = search_.profile;
    const double reached_arcs =
        static_cast<double>(search_.arc_count) + (figures_.node_arcs - 1) * profile.node_count;
    const double touched =
        (profile.node_count + reached_arcs) * profile.reach_share * search_.state_count;
    // Lanes and a GPU's grid also clear what a search does not reach.
    const bool clears_all = strategy.shape == Shape::lanes || device_ == DeviceKind::cuda;
    const double untouched = static_cast<double>(search_.value_count()) * (1 - profile.reach_share);
    const double items = (touched + (clears_all ? untouched : 0)) / processors_;
    const auto queries = static_cast<double>(search_.query_count);
    // One CPU thread walks a thin frontier by itself; a GPU's rounds are slow even then.
    const double round_arcs =
        static_cast<double>(search_.arc_count) * profile.reach_share / std::max(profile.depth, 1.0);
    const bool alone =
        device_ == DeviceKind::cpu && round_arcs <= figures_.topology.frontier.solo_edges;
    const double barriers_ns = alone ? 0 : profile.depth * figures_.barrier_ns;
    const double item_ns = (deep_ ? figures_.deep_ns : figures_.grid_ns).of(bits_);
    if (strategy.shape == Shape::grid)
      return queries * (items * item_ns * (alone ? processors_ : 1) + barriers_ns);
    // Idle lanes and processors cost nearly as much as busy ones.
    const double paid = std::max(queries, widest(strategy) / 4.0);
    if (strategy.shape == Shape::block) {
      // A block clears only what it has touched, but starting a search has a price too.
      constexpr double starting_items = 1000;
      const double clearing_ns =
          static_cast<double>(strategy.width * search_.value_count()) * figures_.clear_ns.of(bits_);
      // However thin its frontier, a search waits for each of its rounds.
      const double rounds = std::min(profile.depth, profile.reach_share * profile.node_count);
      const double waiting_ns =
          std::ceil(queries / strategy.width) * rounds * figures_.block_round_ns;
      return clearing_ns +
             std::max(paid * (touched + starting_items) / processors_ * item_ns, waiting_ns);
    }
    return paid * (items * figures_.lane_ns.of(bits_) + barriers_ns / widest(strategy));
  }

  const Search& search_;
  DeviceKind device_;
  const DeviceFigures& figures_;
  unsigned processors_;
  std::optional<Topology> topology_;
  bool deep_;
  /// One bit for each node can hold the answer.
  bool bits_;
  /// Lanes need a key to compare, and the interpreter needs long blocks of arcs.
  bool lacks_lanes_;
  /// The answer depends on the round in which a node is reached.
  bool counts_rounds_;
};

}  // namespace

Strategy choose_strategy(const Search& search, DeviceKind device, unsigned processors,
                         std::optional<Shape> shape, std::optional<Topology> topology) {
  return Chooser(search, device, processors, topology).choose(shape);
}

u32 queue_capacity(const Search& search, const DeviceFigures& figures, const LaunchPlan& plan,
                   u64 budget_bytes) {
  constexpr u64 least = 32;
  constexpr u64 small_graph = 1 << 14;
  constexpr u64 budget_per_slot = 512;
  const bool block = plan.shape == Shape::block;
  const auto share =
      static_cast<u64>(static_cast<double>(search.value_count()) * figures.queue_share);
  const u64 wanted = block ? figures.block_queue : std::max(share, small_graph);
  const u64 affordable = budget_bytes / budget_per_slot / (block ? plan.width : 1);
  return static_cast<u32>(std::max(std::min({wanted, affordable, search.value_count()}), least));
}

u32 ready_arcs(const Search& search, const DeviceFigures& figures, const LaunchPlan& plan) {
  constexpr u64 most = 1 << 20;
  const bool lines_up = plan.shape == Shape::lanes && plan.values == ValueKind::bit &&
                        plan.rule.allows(Topology::hybrid) && plan.rule.allows(Topology::dense);
  // Until all are ready, they push a small part of the graph.
  const u64 arcs = search.arc_count / (32 * std::clamp<u64>(search.query_count, 1, plan.width));
  return lines_up && arcs >= figures.least_ready_arcs ? std::clamp<u64>(arcs, 1, most) : 0;
}

u64 rows_per_query(const Search& search, u64 column_count, double likely_rows, u64 least_rows) {
  constexpr double few_cells = 1 << 22;
  // A listed row takes the memory of eight cells, and too little room costs a batch.
  const u64 rows = std::bit_ceil(std::max(static_cast<u64>(2 * likely_rows) + 16, least_rows));
  const double cells = static_cast<double>(search.query_count) * static_cast<double>(column_count);
  return cells >= few_cells && 8 * rows < column_count ? rows : 0;
}

}  // namespace kleene
