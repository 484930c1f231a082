// A user's ids, restrictions and queries as the plain data of a `Batch`. A batch may have a million
// queries, so no bytecode runs and no array is made for a small one.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/variant.h>

#include "convert.hpp"
#include "kleene/dataflow.hpp"
#include "kleene/error.hpp"
#include "kleene/read.hpp"

namespace kleene::python {
namespace {

/// The first six are the fields of `Restrictions`.
enum Key : std::uint8_t { to, labels, avoid, cut, limit, pattern, name, from, params };
constexpr std::array<std::string_view, 9> key_names{"to",      "labels", "avoid", "cut",   "limit",
                                                    "pattern", "name",   "from",  "params"};

using Values = std::array<nb::handle, key_names.size()>;

nb::object pack(const std::vector<std::uint32_t>& numbers) {
  return nb::bytes(numbers.data(), numbers.size() * sizeof(std::uint32_t));
}

nb::object pack(const std::vector<Cut>& edges) {
  std::vector<std::uint32_t> numbers;
  for (const auto& [source, target, label] : edges)
    numbers.insert(numbers.end(), {source, target, label.value_or(any_label)});
  return pack(numbers);
}

template <class T>
nb::object pack(const std::optional<T>& items) {
  return items ? pack(*items) : nb::none();
}

nb::dict copy_of(nb::handle mapping) {
  nb::dict copy;
  copy.update(mapping);
  return copy;
}

bool is_one(nb::handle item) { return PyUnicode_Check(item.ptr()) || PyLong_Check(item.ptr()); }
bool is_row(nb::handle item) { return PyList_Check(item.ptr()) || PyTuple_Check(item.ptr()); }

std::vector<NodeId> nodes_in_list(const Graph& graph, nb::handle ids) {
  const JoinedTexts texts(ids);
  // This throws, with the item's name.
  if (texts.other) text_of(ids[*texts.other], "a node");
  return find_nodes(graph, texts.column());
}

class Resolver {
 public:
  /// `ids` is an `Ids` of _ids.py, which knows every other way to name nodes.
  explicit Resolver(nb::handle ids)
      : ids_(ids),
        graph_(nb::cast<Graph>(ids.attr("graph"))),
        by_text_(ids.attr("given").is_none()) {}

  nb::object nodes(nb::handle given) const {
    if (given.is_none()) return nb::none();
    if (by_text_ && is_one(given)) return pack(std::vector{graph_.node(text_of(given, "a node"))});
    if (by_text_ && is_row(given)) return pack(nodes_in_list(graph_, given));
    return ids_.attr("nodes")(given);
  }

  nb::object restrictions(const Values& values) const {
    return nb::make_tuple(nodes(values[to]), label_numbers(values[labels]), nodes(values[avoid]),
                          cuts(values[cut]), values[limit], values[pattern]);
  }

  nb::object query(std::size_t place, nb::handle line, nb::handle shared) const {
    if (!PyDict_Check(line.ptr()) && !nb::hasattr(line, "keys"))
      throw InputError("query " + std::to_string(place) + " must be a dict: {'from': [...]}");
    const nb::dict own = copy_of(line);
    Values values;
    values.fill(Py_None);
    nb::handle unknown;
    bool restricted = false;
    for (const auto [key, value] : own) {
      std::string text;
      append_text(key, text);
      const std::size_t found = std::ranges::find(key_names, text) - key_names.begin();
      if (found < values.size()) {
        values[found] = value;
      } else {
        unknown = key;
      }
      restricted |= found < name;
    }

    nb::object title = nb::int_(place);
    if (const nb::handle given = values[name]; !given.is_none())
      title = PyIndex_Check(given.ptr()) != 0 ? nb::object(nb::int_(given)) : nb::str(given);
    nb::object seeds;
    nb::object barriers = nb::none();
    try {
      if (unknown) {
        throw InputError(
            "unknown key " + std::string(nb::repr(unknown).c_str()) +
            "; the keys are name, from, to, labels, avoid, cut, limit, pattern, params");
      }
      seeds = nodes(values[from]);
      if (restricted) barriers = restrictions(values);
    } catch (const InputError& error) {
      throw InputError(titled(title) + ": " + error.what());
    } catch (const nb::python_error& error) {
      if (!error.matches(error_type("InputError"))) throw;
      throw InputError(titled(title) + ": " + text_of(nb::str(error.value()), "an error"));
    }
    return query_of(title, seeds, barriers,
                    values[params].is_none() ? nb::none() : nb::object(copy_of(values[params])),
                    shared);
  }

  /// Takes the `shared` sources if it has no `seeds`.
  static nb::object query_of(nb::handle title, nb::handle seeds, nb::handle barriers,
                             const nb::object& values, nb::handle shared) {
    if (seeds.is_none() && shared.is_none())
      throw InputError(titled(title) + " has no sources: give it 'from', or pass sources");
    return nb::make_tuple(title, seeds.is_none() ? shared : seeds, barriers, values);
  }

 private:
  static std::string titled(nb::handle title) {
    return "query " + std::string(nb::repr(title).c_str());
  }

  LabelId label(nb::handle given) const { return graph_.label(text_of(given, "a label")); }

  nb::object label_numbers(nb::handle given) const {
    if (given.is_none()) return nb::none();
    if (is_one(given)) return pack(std::vector{label(given)});
    std::vector<LabelId> numbers;
    for (const nb::handle each : given) numbers.push_back(label(each));
    return pack(numbers);
  }

  nb::object cuts(nb::handle given) const {
    if (given.is_none()) return nb::none();
    nb::object rows = nb::borrow(given);
    if (!is_row(given))
      rows = nb::module_::import_("kleene._arrays").attr("as_array")(given).attr("tolist")();
    std::vector<Cut> edges;
    nb::list ends;
    for (const nb::handle row : rows) {
      if (!is_row(row) || nb::len(row) < 2 || nb::len(row) > 3) {
        throw InputError(
            "cut must list edges, each as (source, target) or (source, target, label)");
      }
      ends.append(row[0]);
      ends.append(row[1]);
      edges.push_back({.label = nb::len(row) == 3 ? std::optional(label(row[2])) : std::nullopt});
    }
    const std::vector<NodeId> found = numbers_of(nodes(ends));
    for (std::size_t at = 0; at < edges.size(); ++at) {
      edges[at].src = found[2 * at];
      edges[at].dst = found[2 * at + 1];
    }
    return pack(edges);
  }

  nb::handle ids_;
  Graph graph_;
  bool by_text_;
};

nb::list queries_of(nb::handle ids, nb::handle lines, nb::handle shared) {
  const Resolver resolver(ids);
  nb::list listed;
  for (const nb::handle line : lines) listed.append(resolver.query(listed.size(), line, shared));
  return listed;
}

nb::list queries_in(const Graph& graph, nb::handle path, nb::handle shared) {
  const std::string file = text_of(path, "a path");
  nb::list listed;
  for (const Query& query : without_gil([&] { return read_queries(file, graph); })) {
    const Restrictions& own = query.restrictions;
    nb::dict values;
    for (const auto& [param, value] : query.params) values[str_of(param)] = value;
    listed.append(Resolver::query_of(
        str_of(query.name), query.from.empty() ? nb::none() : pack(query.from),
        nb::make_tuple(pack(own.to), pack(own.labels), pack(own.avoid), pack(own.cut), own.limit,
                       own.pattern ? str_of(*own.pattern) : nb::none()),
        values, shared));
  }
  return listed;
}

nb::dict facts_of(nb::handle ids, const nb::dict& given) {
  const Resolver resolver(ids);
  nb::dict facts;
  for (const auto [fact, nodes] : given) facts[fact] = resolver.nodes(nodes);
  return facts;
}

nb::dict facts_in(const Graph& graph, nb::handle path) {
  const std::string file = text_of(path, "a path");
  nb::dict facts;
  for (const FactNodes& fact : without_gil([&] { return read_facts(file, graph); }))
    facts[str_of(fact.fact)] = pack(fact.nodes);
  return facts;
}

}  // namespace

void bind_questions(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("nodes_of", [](const Graph& graph, nb::handle ids) {
    return array_of(nb::isinstance<nb::list>(ids) ? nodes_in_list(graph, ids)
                                                  : find_nodes(graph, column_of(ids)));
  });
  module.def("restrictions_of", [](nb::handle ids, const nb::args& given) {
    Values values;
    values.fill(Py_None);
    for (std::size_t key = 0; key < std::min<std::size_t>(given.size(), name); ++key)
      values[key] = given[key];
    return Resolver(ids).restrictions(values);
  });
  module.def("queries_of", queries_of, any, any, any);
  module.def("queries_in", queries_in, any, any, any);
  module.def("facts_of", facts_of);
  module.def("facts_in", facts_in);
}

}  // namespace kleene::python
