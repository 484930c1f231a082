#include "engine/filter_tables.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "engine/lane_sets.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

/// Nearly every probe is a miss, which ends at the first free slot: so most slots are free.
constexpr u64 slots_per_entry = 4;
constexpr u64 row_bytes = sizeof(Lanes);
/// Rounding the slots up to a power of two can double them. Each has a byte of the sieve.
constexpr u64 entry_bytes = 2 * slots_per_entry * (sizeof(FilterEntry) + 1);
constexpr FilterEntry free_entry{no_node, no_node, 0, 0};

/// The hash table that `Filter` probes. An entry's `row` is a number in some `LaneSets` at first.
class EntryTable {
 public:
  u32& operator()(u32 tail, u32 head, u32 code) {
    if ((count_ + 1) * slots_per_entry > slots_.size()) {
      const std::size_t doubled = std::max<std::size_t>(slots_.size() * 2, slots_per_entry * 2);
      for (const FilterEntry& entry : std::exchange(slots_, std::vector(doubled, free_entry))) {
        if (entry.head != no_node) slot(entry.tail, entry.head, entry.code) = entry;
      }
    }
    FilterEntry& entry = slot(tail, head, code);
    if (entry.head == no_node) {
      entry = {tail, head, code, 0};
      ++count_;
    }
    return entry.row;
  }

  std::span<FilterEntry> slots() { return slots_; }

  std::vector<u32> sieve() const {
    std::vector<u32> words(slots_.size() / sizeof(u32));
    for (const FilterEntry& entry : slots_) {
      if (entry.head == no_node) continue;
      const u32 bit =
          sieve_bit(entry.tail, entry.head, entry.code, static_cast<u32>(slots_.size() - 1));
      words[bit / 32] |= 1U << (bit % 32);
    }
    return words;
  }

 private:
  FilterEntry& slot(u32 tail, u32 head, u32 code) {
    for (u32 at = filter_hash(tail, head, code);; ++at) {
      FilterEntry& entry = slots_[at & (slots_.size() - 1)];
      if (entry.head == no_node ||
          (entry.head == head && entry.tail == tail && entry.code == code)) {
        return entry;
      }
    }
  }

  std::vector<FilterEntry> slots_;
  u64 count_ = 0;
};

class FilterBuilder {
 public:
  FilterBuilder(const Queries& queries, const Traversal& traversal,
                std::span<const std::size_t> members, const Layout& layout)
      : queries_(queries), traversal_(traversal), members_(members), layout_(layout) {
    tables_.words.resize(mask_words);
  }

  FilterTables build(bool with_targets) && {
    // All rows come before the other tables.
    if (with_targets) add_targets();
    const std::vector<u32> label_rows = add_label_rows();
    EntryTable entries = add_entry_rows();

    FilterIndex& index = tables_.index;
    index.entries = append<FilterEntry>(entries.slots());
    if (index.entries != 0) index.entry_mask = static_cast<u32>(entries.slots().size() - 1);
    index.sieve = append<u32>(entries.sieve());
    index.label_rows = append<u32>(label_rows);
    if (const auto& automaton = traversal_.automaton) {
      index.classes = append<u32>(automaton->classes());
      index.class_count = automaton->class_count;
      index.moves = append<u64>(automaton->moves);
      index.moves_back = append<u64>(automaton->moves_back);
      index.state_count = automaton->state_count;
      index.start_states = automaton->start_states;
      index.entered_states = 0;
      for (const u64 states : automaton->moves) index.entered_states |= states;
    }
    tables_.restricted = index.entries != 0 || index.label_rows != 0 || index.moves != 0;
    return std::move(tables_);
  }

 private:
  /// Calls `take` with each item of each list of this kind, while `sets` selects the lanes that use
  /// the list. Returns all the lanes that have a list.
  template <class Item, class Take>
  Lanes for_each_item(std::optional<std::vector<Item>> Restrictions::*kind, LaneSets& sets,
                      Take take) const {
    const auto& shared = queries_.request().restrictions.*kind;
    Lanes sharing{};
    Lanes listed{};
    const u32 lane_count = static_cast<u32>(std::min<std::size_t>(members_.size(), mask_lanes));
    for (u32 lane = 0; lane < lane_count; ++lane) {
      const auto& list = queries_.restriction(members_[lane], kind);
      if (!list) continue;
      add_lane(listed, lane);
      if (&list == &shared) {
        add_lane(sharing, lane);
        continue;
      }
      Lanes own{};
      add_lane(own, lane);
      sets.select(own);
      std::ranges::for_each(*list, take);
    }
    if (shared && sharing != Lanes{}) {
      sets.select(sharing);
      std::ranges::for_each(*shared, take);
    }
    return listed;
  }

  /// Stores each set, exclusive-ored with `flip`, as a row. Returns the row of each.
  std::vector<u32> add_rows(const LaneSets& sets, const Lanes& flip) {
    std::vector<u32> rows(sets.size());
    for (u32 set = 0; set < sets.size(); ++set) {
      Lanes barred = sets[set];
      for (u32 word = 0; word < mask_words; ++word) barred[word] ^= flip[word];
      if (barred != Lanes{}) rows[set] = append<u32>(barred) / mask_words;
    }
    return rows;
  }

  void add_targets() {
    // Long lists are sorted by giving every node a place.
    const NodeId node_count = queries_.graph().node_count();
    std::vector<u32> by_node(traversal_.target_bound > node_count / 64 ? node_count : 0);
    EntryTable hashed;
    LaneSets wanted;
    const Lanes listed = for_each_item(&Restrictions::to, wanted, [&](NodeId node) {
      wanted.add_to(by_node.empty() ? hashed(no_node, node, 0) : by_node[node]);
    });
    const std::vector<u32> rows = add_rows(wanted, listed);
    for (const FilterEntry& entry : hashed.slots()) {
      if (entry.head != no_node) tables_.targets.push_back({entry.head, rows[entry.row]});
    }
    std::ranges::sort(tables_.targets, {}, &Target::node);
    for (NodeId node = 0; node < by_node.size(); ++node) {
      if (by_node[node] != 0) tables_.targets.push_back({node, rows[by_node[node]]});
    }
    for (Target& target : tables_.targets) target.node = node_in(layout_, target.node);
  }

  std::vector<u32> add_label_rows() {
    LaneSets allowed;
    std::vector<u32> labels(traversal_.codes ? std::max(queries_.graph().label_count(), 1U) : 0);
    const Lanes listed = for_each_item(&Restrictions::labels, allowed,
                                       [&](LabelId label) { allowed.add_to(labels[label]); });
    if (listed == Lanes{}) return {};
    const std::vector<u32> rows = add_rows(allowed, listed);
    for (u32& label : labels) label = rows[label];
    return labels;
  }

  EntryTable add_entry_rows() {
    LaneSets barred;
    EntryTable entries;
    for_each_item(&Restrictions::avoid, barred,
                  [&](NodeId node) { barred.add_to(entries(no_node, node_in(layout_, node), 0)); });
    const auto cut_arc = [&](NodeId tail, NodeId head, u32 code) {
      entries(no_node, node_in(layout_, head), 0);
      barred.add_to(
          entries(node_in(layout_, tail), node_in(layout_, head), layout_.key.codes ? code : 0));
    };
    for_each_item(&Restrictions::cut, barred, [&](const Cut& cut) {
      for (const StoredEdge& edge : queries_.cut_edges().named_by(cut)) {
        if (traversal_.direction != Direction::reverse) {
          cut_arc(edge.src, edge.dst, arc_code(edge.label, false));
        }
        if (traversal_.direction != Direction::forward) {
          cut_arc(edge.dst, edge.src, arc_code(edge.label, true));
        }
      }
    });
    const std::vector<u32> rows = add_rows(barred, {});
    for (FilterEntry& entry : entries.slots()) entry.row = rows[entry.row];
    return entries;
  }

  /// Returns the table's offset, or 0 if it is empty.
  template <class T>
  u32 append(std::span<const T> table) {
    if (table.empty()) return 0;
    const std::size_t offset = tables_.words.size();
    const std::size_t end = offset + table.size_bytes() / sizeof(u32);
    if (end > std::numeric_limits<u32>::max()) {
      throw MemoryError("the restrictions of one batch take more than 16 GiB; use fewer");
    }
    tables_.words.resize(end);
    std::memcpy(&tables_.words[offset], table.data(), table.size_bytes());
    return static_cast<u32>(offset);
  }

  const Queries& queries_;
  const Traversal& traversal_;
  std::span<const std::size_t> members_;
  const Layout& layout_;
  FilterTables tables_;
};

/// `per_item` is what each listed item costs beside its entries: a row, if it can need one.
u64 list_bytes(const Queries& queries, const Traversal& traversal, const Restrictions& lists,
               u64 per_item) {
  u64 bytes = 0;
  if (lists.to) bytes += lists.to->size() * (sizeof(Target) + per_item);
  if (lists.labels) bytes += lists.labels->size() * per_item;
  if (lists.avoid) bytes += lists.avoid->size() * (entry_bytes + per_item);
  if (!lists.cut) return bytes;
  const u64 arcs_per_edge = traversal.direction == Direction::undirected ? 2 : 1;
  for (const Cut& cut : *lists.cut) {
    const u64 arcs = queries.cut_edges().named_by(cut).size() * arcs_per_edge;
    bytes += arcs * (2 * entry_bytes + per_item);
  }
  return bytes;
}

bool needs_tables(const Queries& queries, const Traversal& traversal) {
  const Restrictions& shared = queries.request().restrictions;
  return traversal.targets || traversal.automaton || traversal.lanes_differ || shared.labels ||
         shared.avoid || shared.cut;
}

}  // namespace

FilterTables build_filter(const Queries& queries, const Traversal& traversal,
                          std::span<const std::size_t> members, const Layout& layout,
                          bool with_targets) {
  if (!needs_tables(queries, traversal)) return {};
  return FilterBuilder(queries, traversal, members, layout).build(with_targets);
}

u64 shared_filter_bytes(const Queries& queries, const Traversal& traversal) {
  if (!needs_tables(queries, traversal)) return 0;
  // The empty row, one for each kind of list, two for what no list names, and three left unused.
  constexpr u64 shared_rows = 1 + 4 + 2 + 3;
  const Restrictions& shared = queries.request().restrictions;
  u64 bytes = shared_rows * row_bytes + entry_bytes + list_bytes(queries, traversal, shared, 0);
  bytes += (queries.graph().label_count() + u64{1}) * sizeof(u32);
  if (const auto& automaton = traversal.automaton) {
    bytes += 2 * sizeof(u32) * automaton->label_count + 2 * automaton->moves.size() * sizeof(u64);
  }
  return bytes;
}

u64 own_filter_bytes(const Queries& queries, const Traversal& traversal, const Restrictions& own) {
  return list_bytes(queries, traversal, own, row_bytes);
}

}  // namespace kleene
