// Knuth's generalisation of Dijkstra's search (1977) on Earley items. An item is ranked by its own
// length plus that of the first walk to its call, so nothing is explored that lies farther from the
// source than the node that is asked for.
#include "analysis/cfl/derivations.hpp"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <queue>
#include <unordered_map>

#include "core/quoted.hpp"
#include "graph/graph_data.hpp"
#include "kleene/cfl.hpp"
#include "kleene/error.hpp"

namespace kleene::grammar {
namespace {

constexpr u32 none = ~0U;
/// Rows go on once their witnesses have this many nodes.
constexpr std::size_t piece_nodes = 1U << 16;

/// A place, under one call.
struct Key {
  u32 frame = 0;
  Place place{};

  bool operator==(const Key&) const = default;
};

struct KeyHash {
  std::size_t operator()(const Key& key) const { return mix(PlaceHash()(key.place), key.frame); }
};

/// The shortest known walk from the start of the call: that of `before`, then an arc or a call.
struct Item {
  Key key{};
  u32 length = 0;
  u32 before = none;
  u32 callee = none;
  const Arc* arc = nullptr;
};

struct Frame {
  u32 distance = 0;
  /// Items, each with the state that it returns to.
  std::vector<std::pair<u32, u32>> callers{};
  std::vector<u32> ends{};
};

}  // namespace

class Derivations::Search {
 public:
  Search(const Walks& walks, std::span<const NodeId> seeds, const Means& means)
      : walks_(walks), means_(means), frames_(1) {
    for (const NodeId seed : seeds) offer({.key = {0, walks.start(seed)}});
  }

  /// Nothing if every walk to `node` is over the limit.
  std::optional<Witness> witness(NodeId node, const GraphData& graph) {
    while (!endings_.contains(node)) {
      if (waiting_.empty()) return std::nullopt;
      const auto [rank, number] = waiting_.top();
      waiting_.pop();
      if (rank == rank_of(items_[number])) settle(number);
    }
    return unwind(endings_.at(node), graph);
  }

 private:
  u32 rank_of(const Item& item) const { return frames_[item.key.frame].distance + item.length; }

  void offer(const Item& item) {
    if (++offers_ % 65536 == 0) {
      constexpr u64 item_bytes = 4 * sizeof(Item);
      means_.check(items_.size() * item_bytes, "the witnesses");
    }
    if (rank_of(item) > max_cfl_witness_edges || walks_.is_dead_end(item.key.place)) return;
    const auto [found, fresh] = numbers_.try_emplace(item.key, static_cast<u32>(items_.size()));
    if (!fresh && items_[found->second].length <= item.length) return;
    (fresh ? items_.emplace_back() : items_[found->second]) = item;
    waiting_.emplace(rank_of(item), found->second);
  }

  void settle(u32 number) {
    const Item item = items_[number];
    const u32 frame = item.key.frame;
    const Place place = item.key.place;
    walks_.for_each_step(place, [&](Place next, const Arc* arc) {
      offer({{frame, next}, item.length + (arc != nullptr ? 1 : 0), number, none, arc});
    });
    const Machine::State& state = walks_.machine().states[place.state];
    for (const Move& call : state.calls) {
      const Place entry = walks_.entry(call, place);
      const auto [found, fresh] = entries_.try_emplace(entry, static_cast<u32>(frames_.size()));
      if (fresh) {
        frames_.push_back({rank_of(item)});
        offer({.key = {found->second, entry}});
      }
      frames_[found->second].callers.emplace_back(number, call.to);
      for (const u32 end : frames_[found->second].ends) come_back(number, call.to, end);
    }
    if (!state.final) return;
    if (frame == 0) endings_.emplace(place.node, number);
    frames_[frame].ends.push_back(number);
    for (const auto& [caller, after] : frames_[frame].callers) come_back(caller, after, number);
  }

  void come_back(u32 caller, u32 state, u32 end) {
    const Key& from = items_[caller].key;
    offer({{from.frame, walks_.place(state, from.place.index, items_[end].key.place.node)},
           items_[caller].length + items_[end].length,
           caller,
           end});
  }

  /// From the end backwards.
  Witness unwind(u32 last, const GraphData& graph) const {
    Witness witness{{items_[last].key.place.node}, {}, {}};
    for (std::vector<u32> pending{last}; !pending.empty();) {
      const Item& item = items_[pending.back()];
      pending.pop_back();
      // The derivation of no edges may be of any size.
      if (item.length == 0) continue;
      pending.push_back(item.before);
      if (item.callee != none) pending.push_back(item.callee);
      if (item.arc == nullptr) continue;
      witness.nodes.push_back(items_[item.before].key.place.node);
      witness.edges.push_back(graph.input_row(item.arc->edge));
      witness.labels.push_back(item.arc->code / 2);
    }
    std::ranges::reverse(witness.nodes);
    std::ranges::reverse(witness.edges);
    std::ranges::reverse(witness.labels);
    return witness;
  }

  const Walks& walks_;
  const Means& means_;
  std::vector<Item> items_;
  tsl::robin_map<Key, u32, KeyHash> numbers_;
  /// The first is the query's own.
  std::vector<Frame> frames_;
  tsl::robin_map<Place, u32, PlaceHash> entries_;
  std::unordered_map<NodeId, u32> endings_;
  /// Ranks, with their items.
  using Ranked = std::pair<u32, u32>;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> waiting_;
  u64 offers_ = 0;
};

Derivations::Derivations(const Walks& walks, const Queries& queries, const Means& means, Sink& next)
    : walks_(walks), queries_(queries), means_(means), next_(next) {}

Derivations::~Derivations() = default;

void Derivations::rows(const Rows& rows) {
  if (!search_ || query_ != rows.query) {
    query_ = rows.query;
    search_ = std::make_unique<Search>(walks_, queries_.seeds(query_), means_);
  }
  const Graph& graph = queries_.graph();
  std::vector<Witness> paths;
  for (auto nodes = rows.nodes; !nodes.empty(); nodes = nodes.subspan(paths.size())) {
    paths.clear();
    for (std::size_t held = 0; held < piece_nodes && paths.size() < nodes.size();) {
      const NodeId node = nodes[paths.size()];
      std::optional<Witness> witness = search_->witness(node, *graph.data());
      if (!witness) {
        throw InputError(fmt::format(
            "query {} reaches {} only by walks of more than {} edges, "
            "which is the limit for a witness",
            in_quotes(queries_.name(query_)), in_quotes(graph.id(node)), max_cfl_witness_edges));
      }
      held += paths.emplace_back(std::move(*witness)).nodes.size();
    }
    next_.rows({.query = query_, .nodes = nodes.first(paths.size()), .paths = paths});
  }
}

}  // namespace kleene::grammar
