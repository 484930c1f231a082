// The ways in: files, tables, compressed rows and pickles.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "convert.hpp"
#include "kleene/error.hpp"
#include "kleene/read.hpp"

namespace kleene::python {
namespace {

using namespace nb::literals;

std::vector<std::string> texts_of(nb::handle items, std::string_view what) {
  std::vector<std::string> texts;
  for (const nb::handle item : items) texts.push_back(text_of(item, what));
  return texts;
}

std::optional<ColumnView> column_if_any(nb::handle column) {
  return column.is_none() ? std::nullopt : std::optional(column_of(column));
}

Graph read(nb::handle path, nb::handle format, nb::handle columns, std::optional<bool> header,
           unsigned threads) {
  const std::string file = text_of(path, "a path");
  const ReadOptions options{
      choose<InputFormat>(format, {"auto", "edges", "mtx", "gr", "metis"}, "input_format"),
      texts_of(columns, "a column"), header, threads};
  return without_gil([&] { return read_graph(file, options); });
}

/// The places of the fields of an `EdgeTable` of _sources.py.
enum class Field : std::uint8_t {
  sources,
  targets,
  nodes,
  by_place,
  numeric_order,
  undirected,
  weights,
  weight_name,
  weight_fault,
  labels,
  attributes,
};

Graph from_table(const nb::tuple& table) {
  using enum Field;
  const auto field = [&](Field place) {
    return nb::handle(table[static_cast<std::size_t>(place)]);
  };
  TableColumns columns{.sources = column_of(field(sources)),
                       .targets = column_of(field(targets)),
                       .by_place = nb::cast<bool>(field(by_place)),
                       .numeric_order = nb::cast<bool>(field(numeric_order)),
                       .undirected = nb::cast<bool>(field(undirected)),
                       .weights = column_if_any(field(weights)),
                       .weight_name = text_of(field(weight_name), "a column"),
                       .weight_fault = text_of(field(weight_fault), "a fault"),
                       .labels = column_if_any(field(labels))};
  if (nb::isinstance<nb::int_>(field(nodes))) {
    columns.nodes = nb::cast<std::uint64_t>(field(nodes));
  } else if (!field(nodes).is_none()) {
    columns.nodes = column_of(field(nodes));
  }
  for (const nb::handle named : field(attributes)) {
    columns.attributes.emplace_back(text_of(named[0], "a column"), column_of(named[1]));
  }
  return without_gil([&] { return graph_from_table(columns); });
}

/// A negative item becomes too large, and is refused as that.
template <class T>
auto as_unsigned(std::span<const T> items) {
  return std::span(reinterpret_cast<const std::make_unsigned_t<T>*>(items.data()), items.size());
}

/// With `borrow`, the caller keeps the arrays alive and unchanged as long as the graph.
Graph from_csr(nb::handle offsets, nb::handle targets, nb::handle weights, bool borrow) {
  CsrArrays arrays{.targets = as_unsigned(span_of<std::int32_t>(targets))};
  const ColumnView ends = column_of(offsets);
  if (const auto* narrow = std::get_if<std::span<const std::int32_t>>(&ends)) {
    arrays.offsets = as_unsigned(*narrow);
  } else {
    arrays.offsets = as_unsigned(std::get<std::span<const std::int64_t>>(ends));
  }
  if (const auto column = column_if_any(weights)) {
    if (const auto* reals = std::get_if<std::span<const double>>(&*column)) {
      arrays.weights = *reals;
    } else {
      arrays.weights = std::get<std::span<const std::int64_t>>(*column);
    }
  }
  if (borrow) arrays.owner = std::make_shared<bool>();
  return without_gil([&] { return Graph::from_csr(arrays); });
}

Graph decode(const nb::list& pieces) {
  std::vector<std::string_view> views;
  for (const nb::handle piece : pieces) {
    const auto bytes = nb::cast<nb::bytes>(piece);
    views.emplace_back(bytes.c_str(), bytes.size());
  }
  return without_gil([&] { return decode_graph(views); });
}

nb::tuple join_texts(const nb::list& items) {
  JoinedTexts texts(items);
  return nb::make_tuple(array_of(std::move(texts.offsets)), array_of(std::move(texts.bytes)),
                        texts.other);
}

nb::object roles_of(nb::handle names, std::optional<std::pair<std::size_t, std::size_t>> ends) {
  const auto roles = find_roles(texts_of(names, "a column"), ends);
  if (!roles) return nb::none();
  nb::dict attributes;
  for (const auto& [name, column] : roles->attributes) attributes[nb::int_(column)] = str_of(name);
  return nb::make_tuple(roles->source, roles->target, roles->weight, roles->label, attributes,
                        str_of(roles->weight_fault));
}

}  // namespace

void bind_building(nb::module_& module) {
  module.def("read", read, "path"_a, "format"_a, "columns"_a, "header"_a.none(), "threads"_a);
  module.def("read_text", [](nb::handle path) {
    return str_of(without_gil([file = text_of(path, "a path")] { return read_text(file); }));
  });
  module.def("from_table", from_table);
  module.def("from_csr", from_csr, "offsets"_a, "targets"_a, "weights"_a.none(), "borrow"_a);
  module.def("decode", decode);
  module.def("join_texts", join_texts);
  module.def("find_roles", roles_of, "names"_a, "ends"_a.none());
}

}  // namespace kleene::python
