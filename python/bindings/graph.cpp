// A graph's facts, its ids, and the files that name its nodes.
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>

#include <array>

#include "convert.hpp"
#include "kleene/read.hpp"
#include "kleene/write.hpp"

namespace kleene::python {
namespace {

nb::list text_ids(const Graph& graph, nb::handle nodes) {
  nb::list ids;
  std::string text;
  for (const NodeId node : span_of<NodeId>(nodes)) {
    text.clear();
    graph.append_id(node, text);
    ids.append(str_of(text));
  }
  return ids;
}

/// Their offsets and bytes.
nb::tuple joined_ids(const Graph& graph, nb::handle nodes) {
  std::vector<std::int64_t> offsets{0};
  std::string bytes;
  for (const NodeId node : span_of<NodeId>(nodes)) {
    graph.append_id(node, bytes);
    offsets.push_back(std::ssize(bytes));
  }
  return nb::make_tuple(array_of(std::move(offsets)), array_of(std::move(bytes)));
}

void integer_ids(const Graph& graph, nb::handle nodes,
                 const nb::ndarray<std::int64_t, nb::ndim<1>, nb::c_contig>& ids) {
  graph.integer_ids(span_of<NodeId>(nodes).first(ids.size()), ids.data());
}

/// For each edge and the node at which a path takes it.
nb::object backwards(const Graph& graph, nb::handle nodes, nb::handle edges) {
  const auto rows = span_of<std::int64_t>(edges);
  const Witness steps{numbers_of(nodes), {rows.begin(), rows.end()}, {}};
  std::vector<std::uint8_t> flags(rows.size());
  for (std::size_t step = 0; step < flags.size(); ++step) {
    flags[step] = walks_backwards(graph, steps, step) ? 1 : 0;
  }
  return array_of(std::move(flags)).attr("view")("bool");
}

const char* name_of(WeightKind kind) {
  if (kind == WeightKind::none) return "none";
  return kind == WeightKind::integer ? "integer" : "float";
}

nb::dict describe(const Graph& graph) {
  constexpr std::array type_names{"integer", "float", "text"};
  const GraphInfo info = without_gil([&] { return graph.info(); });
  nb::dict labels;
  for (const auto& [name, edges] : info.labels) labels[str_of(name)] = edges;
  nb::dict columns;
  for (const auto& [name, type] : info.attributes) {
    columns[str_of(name)] = type_names.at(static_cast<std::size_t>(type));
  }
  nb::dict facts;
  facts["nodes"] = info.nodes;
  facts["edges"] = info.edges;
  facts["directed"] = !info.undirected;
  facts["weights"] = name_of(info.weights);
  if (!info.weight_fault.empty()) {
    facts["weight_fault"] = str_of(info.weight_fault);
  } else if (info.weights != WeightKind::none) {
    facts["weight_range"] = nb::make_tuple(info.min_weight, info.max_weight);
  }
  facts["labels"] = labels;
  facts["columns"] = columns;
  return facts;
}

/// Pieces of at most `most` bytes.
nb::list encode(const Graph& graph, std::size_t most) {
  constexpr std::size_t own_piece = 1 << 16;
  nb::list pieces;
  std::string small;
  const auto add = [&](std::string_view bytes) {
    const nb::gil_scoped_acquire held;
    for (std::size_t first = 0; first < bytes.size(); first += most) {
      pieces.append(nb::bytes(bytes.data() + first, std::min(most, bytes.size() - first)));
    }
  };
  without_gil([&] {
    encode_graph(graph, [&](std::string_view bytes) {
      if (bytes.size() < own_piece) {
        small += bytes;
        return;
      }
      add(std::exchange(small, {}));
      add(bytes);
    });
  });
  add(small);
  return pieces;
}

nb::list node_columns_in(const Graph& graph, nb::handle path) {
  const std::string file = text_of(path, "a path");
  nb::list listed;
  for (Column& column : without_gil([&] { return read_node_columns(file, graph); })) {
    const auto convert = [&]<class Item>(std::vector<Item>& items) -> nb::object {
      if constexpr (std::is_same_v<Item, std::string>) {
        nb::list texts;
        for (const std::string& text : items) texts.append(str_of(text));
        return texts;
      } else {
        return array_of(std::move(items));
      }
    };
    listed.append(nb::make_tuple(str_of(column.name), std::visit(convert, column.values)));
  }
  return listed;
}

}  // namespace

void bind_graph(nb::module_& module) {
  nb::class_<Graph>(module, "Graph")
      .def_prop_ro("node_count", &Graph::node_count)
      .def_prop_ro("edge_count", &Graph::edge_count)
      .def_prop_ro("label_count", &Graph::label_count)
      .def_prop_ro("has_integer_ids", &Graph::has_integer_ids)
      .def("info", describe)
      .def("detached", &Graph::detached)
      .def("text_ids", text_ids)
      .def("joined_ids", joined_ids)
      .def("integer_ids", integer_ids)
      .def("backwards", backwards)
      .def("label_name",
           [](const Graph& graph, LabelId label) { return str_of(graph.label_name(label)); })
      .def("encode", encode)
      .def("save",
           [](const Graph& graph, nb::handle path) {
             without_gil([&, file = text_of(path, "a path")] { save_graph(graph, file); });
           })
      .def("read_nodes",
           [](const Graph& graph, nb::handle path) {
             return array_of(without_gil(
                 [&, file = text_of(path, "a path")] { return read_nodes(file, graph); }));
           })
      .def("read_node_columns", node_columns_in);
}

}  // namespace kleene::python
