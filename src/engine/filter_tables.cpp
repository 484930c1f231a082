#include "engine/filter_tables.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "engine/lane_sets.hpp"
#include "engine/probe.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

constexpr u64 row_bytes = sizeof(Lanes);
/// The most that an entry takes, in `slots_for` slots that each have a byte of the sieve.
constexpr u64 entry_bytes = 8 * (sizeof(FilterEntry) + 1);
constexpr FilterEntry free_entry{no_node, no_node, 0, 0};

/// Nearly every probe is a miss, which ends at the first free slot: so most slots are free. A large
/// table costs more to fill and to send than longer probes do.
u64 slots_for(u64 entries) { return std::bit_ceil(entries * (entries <= 4096 ? 4 : 2)); }

/// Distinct entries, each with a number in some `LaneSets` for its `row`.
class EntrySet {
 public:
  u32& operator()(u32 tail, u32 head, u32 code) {
    if (2 * entries_.size() >= places_.size()) {
      places_.assign(std::max<std::size_t>(places_.size() * 4, 64), 0);
      for (u32 place = 0; place < entries_.size(); ++place) place_of(entries_[place]) = place + 1;
    }
    u32& place = place_of({tail, head, code, 0});
    if (place == 0) {
      entries_.push_back({tail, head, code, 0});
      place = static_cast<u32>(entries_.size());
    }
    return entries_[place - 1].row;
  }

  std::span<const FilterEntry> entries() const { return entries_; }

 private:
  /// Counted from 1; 0 if it has none yet.
  u32& place_of(const FilterEntry& entry) {
    return probe<u32>(places_, entry, [&](u32 place) {
      if (place == 0) return true;
      const FilterEntry& held = entries_[place - 1];
      return held.head == entry.head && held.tail == entry.tail && held.code == entry.code;
    });
  }

  std::vector<FilterEntry> entries_;
  std::vector<u32> places_;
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
    add_entries();

    FilterIndex& index = tables_.index;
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
    u64 longest = 0;
    for (const std::size_t query :
         members_.first(std::min<std::size_t>(members_.size(), mask_lanes))) {
      longest = std::max<u64>(longest, queries_.restriction(query, &Restrictions::to)->size());
    }
    std::vector<u32> by_node(longest > node_count / 64 ? node_count : 0);
    EntrySet hashed;
    LaneSets wanted;
    const Lanes listed = for_each_item(&Restrictions::to, wanted, [&](NodeId node) {
      wanted.add_to(by_node.empty() ? hashed(no_node, node, 0) : by_node[node]);
    });
    const std::vector<u32> rows = add_rows(wanted, listed);
    for (const FilterEntry& entry : hashed.entries()) {
      tables_.targets.push_back({entry.head, rows[entry.row]});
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

  void add_entries() {
    LaneSets barred;
    EntrySet entries;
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
    if (!entries.entries().empty()) add_hash_table(entries.entries(), barred);
  }

  /// Builds it where it stays, in one allocation: fresh pages cost more than filling them.
  void add_hash_table(std::span<const FilterEntry> entries, const LaneSets& barred) {
    const u64 slot_count = slots_for(entries.size());
    const u64 sieve_words = slot_count / sizeof(u32);
    const u64 slot_words = slot_count * sizeof(FilterEntry) / sizeof(u32);
    tables_.words.reserve(tables_.words.size() + (barred.size() + 8) * mask_words + slot_words +
                          sieve_words);
    const std::vector<u32> rows = add_rows(barred, {});
    FilterIndex& index = tables_.index;
    index.entry_mask = static_cast<u32>(slot_count - 1);
    index.entries = extend(slot_words);
    index.sieve = extend(sieve_words);

    const std::span slots(reinterpret_cast<FilterEntry*>(&tables_.words[index.entries]),
                          slot_count);
    std::ranges::fill(slots, free_entry);
    for (FilterEntry entry : entries) {
      entry.row = rows[entry.row];
      probe(slots, entry, [](const FilterEntry& held) { return held.head == no_node; }) = entry;
      const u32 bit = sieve_bit(entry.tail, entry.head, entry.code, index.entry_mask);
      tables_.words[index.sieve + bit / 32] |= 1U << (bit % 32);
    }
  }

  /// Returns the offset of this many more zeros.
  u32 extend(u64 words) {
    const std::size_t offset = tables_.words.size();
    if (offset + words > std::numeric_limits<u32>::max()) {
      throw MemoryError("the restrictions of one batch take more than 16 GiB; use fewer");
    }
    tables_.words.resize(offset + words);
    return static_cast<u32>(offset);
  }

  /// Returns the table's offset, or 0 if it is empty.
  template <class T>
  u32 append(std::span<const T> table) {
    if (table.empty()) return 0;
    const u32 offset = extend(table.size_bytes() / sizeof(u32));
    std::memcpy(&tables_.words[offset], table.data(), table.size_bytes());
    return offset;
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
