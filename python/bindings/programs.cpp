// Rules and grammars.
#include <array>
#include <limits>

#include "job.hpp"
#include "kleene/error.hpp"

namespace kleene::python {
namespace {

/// Item `i` belongs to node `places[i]`. Other nodes get what a file's empty cell gives.
template <class Item, class View>
std::vector<Item> by_node(const View& view, std::span<const NodeId> places, NodeId node_count,
                          const Item& missing) {
  if (view.size() != places.size()) {
    throw InputError("a column of nodes must have a value for each node, or name its nodes");
  }
  std::vector<Item> items(node_count, missing);
  for (std::size_t row = 0; row < places.size(); ++row) items.at(places[row]) = view[row];
  return items;
}

Rules with_nodes(const Rules& rules, NodeId node_count, nb::handle given) {
  std::vector<Column> columns;
  for (const nb::handle named : given) {
    const auto places = span_of<NodeId>(named[1]);
    const auto spread = [&]<class View>(const View& view) -> decltype(Column::values) {
      if constexpr (std::is_same_v<View, TextColumn>) {
        return by_node(view, places, node_count, std::string());
      } else if constexpr (std::is_same_v<View, std::span<const double>>) {
        return by_node(view, places, node_count, std::numeric_limits<double>::quiet_NaN());
      } else {
        return by_node(view, places, node_count, std::numeric_limits<std::int64_t>::min());
      }
    };
    columns.push_back({text_of(named[0], "a column"), std::visit(spread, column_of(named[2]))});
  }
  return rules.with_nodes(std::move(columns));
}

nb::list states_of(const Rules& rules) {
  constexpr std::array type_names{"bool", "i64", "f64", "bits", "text"};
  nb::list states;
  for (const StateInfo& state : rules.states()) {
    states.append(nb::make_tuple(str_of(state.name),
                                 type_names.at(static_cast<std::size_t>(state.type)),
                                 state.join == Join::flat));
  }
  return states;
}

}  // namespace

void bind_programs(nb::module_& module) {
  nb::class_<Rules>(module, "Rules")
      .def("__init__",
           [](Rules* rules, nb::handle text, nb::handle name) {
             new (rules) Rules(text_of(text, "rules"), text_of(name, "a name"));
           })
      .def("with_nodes", with_nodes)
      .def("states", states_of);
  nb::class_<Grammar>(module, "Grammar")
      .def("__init__",
           [](Grammar* grammar, nb::handle text, nb::handle name) {
             new (grammar)
                 Grammar(Grammar::parse(text_of(text, "a grammar"), text_of(name, "a name")));
           })
      .def("warnings", [](const Grammar& grammar, const Graph& graph) {
        nb::list warnings;
        for (const std::string& text : grammar.warnings(graph)) warnings.append(str_of(text));
        return warnings;
      });
  module.def("emit", [](const Graph& graph, nb::handle batch, nb::handle rules, nb::handle form) {
    const Job job(graph, batch, rules);
    const auto wanted = choose<KernelForm>(form, {"cuda", "ptx"}, "form");
    return str_of(without_gil([&] { return emit_kernel(graph, job.request(), wanted); }));
  });
}

}  // namespace kleene::python
