// Edges become rows by a stable two-level counting sort on their source: first into a few hundred
// buckets of consecutive nodes, which keeps the writes in the cache, then within each bucket. Only
// the arcs' numbers are sorted; every column is then gathered through them.
#include "graph/builder.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"
#include "graph/weights.hpp"
#include "portable/filter.hpp"

namespace kleene {
namespace {

/// Arc `2 * entry` is an entry of a mirrored table as written and the next its mirror image.
/// Without mirroring, an arc's number is its entry's.
template <class Arc>
class Builder {
 public:
  Builder(EdgeTable& table, unsigned threads)
      : table_(table),
        entry_shift_(table.mirror == Mirror::none ? 0 : 1),
        threads_(table.sources.size() + table.ids.size() > light_grain ? thread_count(threads)
                                                                       : 1) {}

  void build(GraphData& graph) {
    graph.edges.offsets = sort_arcs();
    gather_neighbours(graph);
    graph.edges.weights =
        std::visit([&](auto& column) { return gather_weights(column); }, table_.weights);
    if (!table_.labels.empty()) {
      graph.edges.codes =
          gather<u32>(table_.labels, [](u32 label, Arc) { return arc_code(label, false); });
    }
    for (Attribute& attribute : table_.attributes) {
      std::visit([&](auto& column) { reorder(column); }, attribute.values);
    }
    graph.rows = input_rows();
  }

 private:
  template <class Visit>
  void for_arcs(std::size_t begin, std::size_t end, const Visit& visit) const {
    const NodeId* const sources = table_.sources.data();
    const NodeId* const targets = table_.targets.data();
    if (entry_shift_ == 0) {
      for (std::size_t e = begin; e < end; ++e) visit(sources[e], static_cast<Arc>(e));
      return;
    }
    for (std::size_t e = begin; e < end; ++e) {
      visit(sources[e], static_cast<Arc>(2 * e));
      if (sources[e] != targets[e]) visit(targets[e], static_cast<Arc>(2 * e + 1));
    }
  }

  /// Fills `order_` and returns the offsets.
  Array<const EdgeIndex> sort_arcs() {
    const std::size_t nodes = table_.ids.size();
    const std::size_t entries = table_.sources.size();
    const auto shift =
        static_cast<unsigned>(std::clamp(static_cast<int>(std::bit_width(nodes)) - 9, 8, 16));
    const std::size_t buckets = (nodes >> shift) + 1;

    const u64 grain = entries / threads_ + 1;
    std::vector<std::vector<u64>> next(threads_, std::vector<u64>(buckets));
    parallel_for(entries, grain, threads_, [&](u64 begin, u64 end) {
      for_arcs(begin, end, [shift, counts = next[begin / grain].data()](NodeId tail, Arc) {
        ++counts[tail >> shift];
      });
    });
    std::vector<u64> starts(buckets + 1);
    u64 arcs = 0;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      for (auto& slice : next) arcs += std::exchange(slice[bucket], arcs);
      starts[bucket + 1] = arcs;
    }

    order_ = Array<Arc>::uninitialised(arcs);
    const auto low_bits = Array<u16>::uninitialised(arcs);
    parallel_for(entries, grain, threads_, [&](u64 begin, u64 end) {
      for_arcs(begin, end,
               [shift, place = next[begin / grain].data(), order = order_.data(),
                low = low_bits.data()](NodeId tail, Arc arc) {
                 const u64 at = place[tail >> shift]++;
                 order[at] = arc;
                 low[at] = static_cast<u16>(tail & ((1U << shift) - 1));
               });
    });
    if (entry_shift_ == 0) table_.sources = {};
    return sort_buckets(starts, low_bits, shift);
  }

  Array<const EdgeIndex> sort_buckets(const std::vector<u64>& starts, std::span<const u16> low_bits,
                                      unsigned shift) {
    const std::size_t nodes = table_.ids.size();
    const auto offsets = Array<EdgeIndex>::uninitialised(nodes + 1);
    offsets[0] = 0;
    parallel_for(starts.size() - 1, 1, threads_, [&](u64 bucket, u64) {
      const std::size_t first = bucket << shift;
      // Each node's end holds its count, then its start, and moves up as its arcs are placed.
      const auto ends =
          offsets.subspan(first + 1, std::min(nodes - first, std::size_t{1} << shift));
      const auto tails = low_bits.subspan(starts[bucket], starts[bucket + 1] - starts[bucket]);
      std::ranges::fill(ends, 0);
      for (const u16 tail : tails) ++ends[tail];
      std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), starts[bucket]);
      Arc* const order = order_.data();
      const auto arcs = Array<Arc>::uninitialised(tails.size());
      std::copy_n(order + starts[bucket], arcs.size(), arcs.data());
      for (std::size_t i = 0; i < arcs.size(); ++i) order[ends[tails[i]]++] = arcs[i];
    });
    return offsets;
  }

  /// Makes each arc's item with `make(its entry's item, arc)`, and releases `column`.
  template <class To, class From, class Make>
  Array<const To> gather(Array<const From>& column, const Make& make) const {
    const auto items = Array<To>::uninitialised(order_.size());
    parallel_for(items.size(), light_grain, threads_,
                 [&make, shift = entry_shift_, order = order_.data(), from = column.data(),
                  to = items.data()](u64 begin, u64 end) {
                   constexpr std::size_t lead = 64;
                   for (std::size_t i = begin; i < end; ++i) {
                     if (i + lead < end) __builtin_prefetch(from + (order[i + lead] >> shift));
                     to[i] = make(from[order[i] >> shift], order[i]);
                   }
                 });
    column = {};
    return items;
  }

  template <class T>
  void reorder(Array<const T>& column) const {
    column = gather<T>(column, [](T item, Arc) { return item; });
  }
  void reorder(TextValues& column) const { reorder(column.codes); }

  void gather_neighbours(GraphData& graph) {
    if (entry_shift_ == 0) {
      reorder(table_.targets);
      graph.edges.neighbours = table_.targets;
      return;
    }
    graph.edges.neighbours =
        gather<NodeId>(table_.targets, [sources = table_.sources.data()](NodeId target, Arc arc) {
          return arc % 2 == 0 ? target : sources[arc / 2];
        });
    table_.sources = {};
  }

  static Weights gather_weights(std::monostate absent) { return absent; }
  template <class T>
  Weights gather_weights(Array<const T>& column) const {
    if (table_.mirror != Mirror::negated_weight) {
      reorder(column);
      return column;
    }
    using Signed = std::conditional_t<std::is_integral_v<T>, i64, double>;
    return gather<Signed>(
        column, [](Signed weight, Arc arc) { return arc % 2 == 0 ? weight : 0 - weight; });
  }

  InputRows input_rows() {
    if (!table_.data_rows.empty()) {
      reorder(table_.data_rows);
      return table_.data_rows;
    }
    if (entry_shift_ != 0) {
      parallel_for(order_.size(), light_grain, threads_,
                   [order = order_.data()](u64 begin, u64 end) {
                     for (std::size_t i = begin; i < end; ++i) order[i] /= 2;
                   });
    } else if (std::ranges::is_sorted(order_)) {
      return {};
    }
    return Array<const Arc>(order_);
  }

  EdgeTable& table_;
  unsigned entry_shift_;
  unsigned threads_;
  Array<Arc> order_;
};

}  // namespace

Graph build_graph(EdgeTable table, unsigned threads) {
  auto graph = std::make_shared<GraphData>();
  const std::size_t arcs = table.sources.size() * (table.mirror == Mirror::none ? 1 : 2);
  if (arcs <= std::numeric_limits<u32>::max()) {
    Builder<u32>(table, threads).build(*graph);
  } else {
    Builder<u64>(table, threads).build(*graph);
  }
  graph->node_count = table.ids.size();
  graph->ids = std::move(table.ids);
  graph->labels = std::move(table.label_names);
  graph->attributes = std::move(table.attributes);
  graph->weight_name = std::move(table.weight_name);
  graph->weight_fault = std::move(table.weight_fault);
  graph->symmetric = table.mirror == Mirror::same_weight;
  return finish_graph(std::move(graph), threads);
}

Graph finish_graph(std::shared_ptr<GraphData> data, unsigned threads) {
  data->weight_range = scan_weights(data->edges.weights, threads).range;
  return Graph(std::move(data));
}

}  // namespace kleene
