// Graphs from a caller's arrays, which are checked before anything indexes with them.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <limits>

#include "core/bytes_text.hpp"
#include "core/parallel.hpp"
#include "core/quoted.hpp"
#include "graph/builder.hpp"
#include "graph/name_table.hpp"
#include "graph/weights.hpp"
#include "kleene/device.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

constexpr unsigned every_core = 0;

template <class To, class From>
Array<const To> keep_or_copy(std::span<const From> items, const std::shared_ptr<const void>& owner,
                             unsigned threads) {
  if constexpr (std::is_same_v<To, From>) {
    if (owner) return {items, owner};
  }
  const auto copy = Array<To>::uninitialised(items.size());
  parallel_for(items.size(), light_grain, threads, [&](u64 begin, u64 end) {
    std::copy(items.data() + begin, items.data() + end, copy.data() + begin);
  });
  return copy;
}

template <class Spans>
Weights view_weights(const Spans& weights, std::size_t edges,
                     const std::shared_ptr<const void>& owner) {
  return std::visit(
      [&]<class Span>(const Span& span) -> Weights {
        if constexpr (std::is_same_v<Span, std::monostate>) {
          return span;
        } else {
          check_length(span.size(), edges, "weights");
          return Array<typename Span::element_type>(span, owner);
        }
      },
      weights);
}

template <class T>
AttributeValues view_values(const std::vector<T>& values) {
  return Array<const T>(values, nullptr);
}

AttributeValues view_values(const std::vector<std::string>& values) {
  return as_text_values(values, values.size(), every_core);
}

Names copy_names(std::span<const std::string> texts, std::string_view what) {
  NameTable table;
  require_distinct(table, number_all(table, texts, texts.size(), every_core), what);
  return table.finish();
}

}  // namespace

void check_length(std::size_t length, std::size_t expected, std::string_view what) {
  if (length != expected) {
    throw InputError(fmt::format("{}: expected {} values, got {}", what, expected, length));
  }
}

void add_attribute(EdgeTable& table, Attribute attribute) {
  if (std::ranges::count(table.attributes, attribute.name, &Attribute::name) > 0) {
    throw InputError(fmt::format("the column {} is given twice", in_quotes(attribute.name)));
  }
  table.attributes.push_back(std::move(attribute));
}

void check_offsets(std::span<const u64> offsets, std::size_t total, std::string_view what) {
  if (offsets.empty() || offsets.front() != 0 || offsets.back() != total) {
    throw InputError(fmt::format("{} must start at 0 and end at {}", what, total));
  }
  if (const auto fall = std::ranges::is_sorted_until(offsets); fall != offsets.end()) {
    throw InputError(
        fmt::format("{} must not fall, but item {} does", what, fall - offsets.begin()));
  }
}

void check_below(std::span<const u32> numbers, u64 bound, std::string_view what, unsigned threads) {
  if (bound > std::numeric_limits<u32>::max()) return;
  std::atomic<bool> exceeded = false;
  parallel_for(numbers.size(), light_grain, threads, [&](u64 begin, u64 end) {
    // Not a maximum, for which the baseline vectors have no instruction.
    u32 beyond = 0;
    for (const u32 number : numbers.subspan(begin, end - begin)) {
      beyond |= number >= static_cast<u32>(bound) ? ~0U : 0;
    }
    if (beyond != 0) exceeded = true;
  });
  if (!exceeded) return;
  const auto bad = std::ranges::find_if(numbers, [&](u32 number) { return number >= bound; });
  throw InputError(fmt::format("{} must be less than {}, but item {} is {}", what, bound,
                               bad - numbers.begin(), *bad));
}

void check_node_count(u64 nodes) {
  if (nodes > max_node_count) {
    throw InputError(fmt::format("{} nodes are more than the limit of {}", nodes, max_node_count));
  }
  // A few bytes can claim this many nodes, and the system would grant the memory and kill us later.
  constexpr u64 worth_asking = u64{256} << 20;
  const u64 needed = nodes * 2 * sizeof(EdgeIndex);
  if (needed < worth_asking) return;
  if (const u64 free = free_host_bytes(); needed > free) {
    throw MemoryError(fmt::format("{} nodes need at least {}, and only {} is free", nodes,
                                  bytes_text(needed), bytes_text(free)));
  }
}

std::shared_ptr<GraphData> adopt_csr(const CsrArrays& arrays, unsigned threads) {
  auto graph = std::make_shared<GraphData>();
  Adjacency& edges = graph->edges;
  edges.offsets = std::visit(
      [&](auto offsets) { return keep_or_copy<EdgeIndex>(offsets, arrays.owner, threads); },
      arrays.offsets);
  check_offsets(edges.offsets, arrays.targets.size(), "offsets");
  check_node_count(edges.offsets.size() - 1);
  graph->node_count = static_cast<NodeId>(edges.offsets.size() - 1);
  graph->ids = Names(graph->node_count, Names::Numbered{});
  edges.neighbours = keep_or_copy<NodeId>(arrays.targets, arrays.owner, threads);
  check_below(edges.neighbours, graph->node_count, "targets", threads);
  edges.weights = adopt_weights(view_weights(arrays.weights, arrays.targets.size(), arrays.owner),
                                graph->weight_fault, threads);
  return graph;
}

Graph Graph::from_csr(const CsrArrays& arrays) {
  return finish_graph(adopt_csr(arrays, every_core), every_core);
}

Graph Graph::from_edges(const EdgeColumns& columns) {
  const std::size_t edges = columns.sources.size();
  check_node_count(columns.node_count);
  check_length(columns.targets.size(), edges, "targets");
  check_below(columns.sources, columns.node_count, "sources", every_core);
  check_below(columns.targets, columns.node_count, "targets", every_core);
  if (!columns.ids.empty()) check_length(columns.ids.size(), columns.node_count, "ids");
  if (!columns.labels.empty() || !columns.label_names.empty()) {
    check_length(columns.labels.size(), edges, "labels");
    check_below(columns.labels, columns.label_names.size(), "labels", every_core);
  }

  EdgeTable table;
  table.ids = columns.ids.empty() ? Names(columns.node_count, Names::Numbered{})
                                  : copy_names(columns.ids, "id");
  table.sources = {columns.sources, nullptr};
  table.targets = {columns.targets, nullptr};
  table.weights =
      adopt_weights(view_weights(columns.weights, edges, nullptr), table.weight_fault, every_core);
  table.label_names = copy_names(columns.label_names, "label");
  table.labels = {columns.labels, nullptr};
  for (const Column& column : columns.attributes) {
    const auto view = [&](const auto& values) {
      check_length(values.size(), edges, "column " + in_quotes(column.name));
      return view_values(values);
    };
    add_attribute(table, {column.name, std::visit(view, column.values)});
  }
  return build_graph(std::move(table), every_core);
}

}  // namespace kleene
