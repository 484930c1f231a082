#include <fmt/core.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "core/quoted.hpp"
#include "graph/builder.hpp"
#include "graph/name_table.hpp"
#include "graph/weights.hpp"
#include "kleene/error.hpp"
#include "kleene/table.hpp"

namespace kleene {
namespace {

constexpr unsigned every_core = 0;

std::size_t size_of(const ColumnView& column) {
  return std::visit([](const auto& view) { return view.size(); }, column);
}

/// Calls `use` on columns that can hold ids or labels.
template <class Use, class... Columns>
void visit_names(const Use& use, const Columns&... columns) {
  std::visit(
      [&]<class... Views>(const Views&... views) {
        if constexpr ((std::is_same_v<Views, std::span<const double>> || ...)) {
          if ((views.size() + ...) != 0)
            throw InputError("ids and labels must be integers or texts, not floats");
        } else {
          use(views...);
        }
      },
      columns...);
}

Array<u32> number_column(NameTable& table, const ColumnView& column) {
  Array<u32> numbers;
  visit_names([&](const auto& view) { numbers = number_all(table, view, view.size(), every_core); },
              column);
  return numbers;
}

struct Ends {
  Array<NodeId> sources;
  Array<NodeId> targets;
};

Ends number_ends(NameTable& table, const TableColumns& columns) {
  const std::size_t rows = size_of(columns.sources);
  Ends ends{Array<NodeId>::uninitialised(rows), Array<NodeId>::uninitialised(rows)};
  const auto add = [&](NameBatch& batch, std::size_t begin, std::size_t end) {
    visit_names(
        [&](const auto&... views) {
          for (std::size_t row = begin; row < end; ++row) (batch.add(views[row]), ...);
        },
        columns.sources, columns.targets);
  };
  number_rows(table, rows, every_core, add, [&](std::size_t begin, std::span<const u32> numbers) {
    split_pairs(numbers, ends.sources.data() + begin, ends.targets.data() + begin);
  });
  return ends;
}

/// Integer ids that are 0, 1, 2 and so on need no list.
Names plainest(Names names) {
  const auto* integers = std::get_if<Names::Integers>(&names.storage());
  if (integers == nullptr) return names;
  for (u32 number = 0; number < names.size(); ++number) {
    if ((*integers)[number] != number) return names;
  }
  return {names.size(), Names::Numbered{}};
}

Names sort_ids(const Names::Integers& ids, const Ends& ends) {
  std::vector<std::pair<i64, NodeId>> order(ids.size());
  for (NodeId node = 0; node < ids.size(); ++node) order[node] = {ids[node], node};
  std::ranges::sort(order);
  const auto sorted = Array<i64>::uninitialised(ids.size());
  const auto places = Array<NodeId>::uninitialised(ids.size());
  for (NodeId place = 0; place < ids.size(); ++place) {
    sorted[place] = order[place].first;
    places[order[place].second] = place;
  }
  parallel_for(ends.sources.size(), light_grain, every_core, [&](u64 begin, u64 end) {
    for (const auto& column : {ends.sources, ends.targets}) {
      for (NodeId& node : column.subspan(begin, end - begin)) node = places[node];
    }
  });
  return {static_cast<u32>(ids.size()), Names::Integers(sorted)};
}

Array<const NodeId> places_of(const ColumnView& column, u32 nodes, std::string_view what) {
  if (const auto* narrow = std::get_if<std::span<const std::int32_t>>(&column);
      narrow != nullptr &&
      std::ranges::none_of(*narrow, [&](u32 place) { return place >= nodes; })) {
    return {{reinterpret_cast<const NodeId*>(narrow->data()), narrow->size()}, nullptr};
  }
  const auto places = Array<NodeId>::uninitialised(size_of(column));
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(view[0])>>) {
          const auto outside = [&](i64 place) { return static_cast<u64>(place) >= nodes; };
          parallel_for(view.size(), light_grain, every_core, [&](u64 begin, u64 end) {
            const auto part = view.subspan(begin, end - begin);
            std::ranges::copy(part, places.data() + begin);
            if (std::ranges::none_of(part, outside)) return;
            const auto first = std::ranges::find_if(view, outside);
            throw InputError(fmt::format("edge {}: the {} {} is not among the {} nodes",
                                         first - view.begin(), what, *first, nodes));
          });
        } else {
          throw InputError(fmt::format("with a count of nodes, each {} must be an integer", what));
        }
      },
      column);
  return places;
}

void add_nodes(const TableColumns& columns, EdgeTable& edges) {
  NameTable table;
  const auto* listed = std::get_if<ColumnView>(&columns.nodes);
  const auto* count = std::get_if<std::uint64_t>(&columns.nodes);
  if (listed != nullptr) require_distinct(table, number_column(table, *listed), "id");
  if (count != nullptr) check_node_count(*count);
  if (count != nullptr || columns.by_place) {
    edges.ids = count != nullptr ? Names(static_cast<u32>(*count), Names::Numbered{})
                                 : plainest(table.finish());
    edges.sources = places_of(columns.sources, edges.ids.size(), "source");
    edges.targets = places_of(columns.targets, edges.ids.size(), "target");
    return;
  }

  const Ends ends = number_ends(table, columns);
  Names ids = table.finish();
  if (listed != nullptr && ids.size() > size_of(*listed)) {
    throw InputError(fmt::format("an edge names {}, which is not among the nodes",
                                 in_quotes(ids[static_cast<u32>(size_of(*listed))])));
  }
  if (listed == nullptr && columns.numeric_order && ids.all_integers()) {
    ids = sort_ids(std::get<Names::Integers>(ids.storage()), ends);
  }
  edges.ids = plainest(std::move(ids));
  edges.sources = ends.sources;
  edges.targets = ends.targets;
}

AttributeValues values_of(std::span<const std::int32_t> narrow) {
  const auto wide = Array<i64>::uninitialised(narrow.size());
  std::ranges::copy(narrow, wide.begin());
  return Array<const i64>(wide);
}

template <class T>
AttributeValues values_of(std::span<const T> numbers) {
  // The builder keeps no column. Weights that had no owner would be copied once more.
  return Array<const T>(numbers, std::make_shared<bool>());
}

AttributeValues values_of(const TextColumn& texts) {
  return as_text_values(texts, texts.size(), every_core);
}

}  // namespace

std::vector<NodeId> find_nodes(const Graph& graph, const ColumnView& ids) {
  const Names& names = graph.data()->ids;
  const auto find_texts = [&](const TextColumn& column) {
    if (column.size() == 1) return std::vector{graph.node(column[0])};
    std::vector<std::string_view> texts(column.size());
    for (std::size_t row = 0; row < texts.size(); ++row) texts[row] = column[row];
    std::vector<NodeId> found = names.find_all(texts);
    // The first that is unknown throws.
    for (std::size_t row = 0; row < texts.size(); ++row) {
      if (found[row] == Names::absent) graph.node(texts[row]);
    }
    return found;
  };
  std::vector<NodeId> nodes;
  visit_names(
      [&]<class View>(const View& view) {
        if constexpr (std::is_same_v<View, TextColumn>) {
          nodes = find_texts(view);
        } else if (const auto* numbered = std::get_if<Names::Numbered>(&names.storage())) {
          nodes.reserve(view.size());
          for (const i64 id : view) {
            const u64 place = static_cast<u64>(id) - static_cast<u64>(numbered->first);
            nodes.push_back(place < names.size() ? static_cast<NodeId>(place)
                                                 : graph.node(std::to_string(id)));
          }
        } else {
          std::string bytes;
          std::vector<i64> offsets{0};
          for (const i64 id : view) offsets.push_back(std::ssize(bytes += std::to_string(id)));
          nodes = find_texts({offsets, bytes.data()});
        }
      },
      ids);
  return nodes;
}

Graph graph_from_table(const TableColumns& columns) {
  const auto checked = [rows = size_of(columns.sources)](const ColumnView& column,
                                                         std::string_view what) {
    check_length(size_of(column), rows, what);
    return column;
  };
  const auto values = [&](const ColumnView& column, std::string_view what) {
    return std::visit([](const auto& view) { return values_of(view); }, checked(column, what));
  };

  EdgeTable edges;
  checked(columns.targets, "targets");
  add_nodes(columns, edges);
  edges.mirror = columns.undirected ? Mirror::same_weight : Mirror::none;
  edges.weight_name = columns.weight_name;
  edges.weight_fault = columns.weight_fault;
  if (columns.weights) {
    std::visit(
        [&]<class Values>(const Values& weights) {
          if constexpr (std::is_same_v<Values, TextValues>) {
            edges.weight_fault = fmt::format("the weights, {}, are texts and not numbers",
                                             in_quotes(columns.weight_name));
          } else {
            edges.weights = adopt_weights(weights, edges.weight_fault, every_core);
          }
        },
        values(*columns.weights, "weights"));
  }
  if (columns.labels) {
    NameTable table;
    edges.labels = number_column(table, checked(*columns.labels, "labels"));
    edges.label_names = table.finish();
  }
  for (const auto& [name, column] : columns.attributes) {
    add_attribute(edges, {name, values(column, "column " + in_quotes(name))});
  }
  return build_graph(std::move(edges), every_core);
}

}  // namespace kleene
