#include "job.hpp"

#include <cmath>

#include "kleene/error.hpp"
#include "kleene/plan/names.hpp"

namespace kleene::python {
namespace {

enum class Kind { reach, hops, distances, may, must, cfl, rules };

/// The places of a `Batch`'s fields, which are quicker to read than their names.
enum Field : std::uint8_t {
  kind,
  output,
  sources,
  queries,
  restrictions,
  direction,
  paths,
  forced,
  params,
  max_rounds,
};

Number number_of(nb::handle item, std::string_view what) {
  if (std::int64_t integer = 0; PyIndex_Check(item.ptr()) != 0 && nb::try_cast(item, integer)) {
    return integer;
  }
  if (double real = 0; nb::try_cast(item, real) && !std::isnan(real)) return real;
  throw InputError(std::string(what) + " must be a number, not " + nb::repr(item).c_str());
}

Params params_of(nb::handle given) {
  Params values;
  if (given.is_none()) return values;
  for (const auto [name, value] : nb::borrow<nb::dict>(given)) {
    const std::string text = text_of(name, "a parameter's name");
    // Sixty-four bits are more than a signed integer holds.
    std::uint64_t bits = 0;
    const bool is_bits = nb::isinstance<nb::int_>(value) && nb::try_cast(value, bits);
    values[text] = is_bits ? static_cast<std::int64_t>(bits) : number_of(value, text);
  }
  return values;
}

Restrictions restrictions_of(nb::handle given) {
  Restrictions all;
  if (given.is_none()) return all;
  const auto fields = nb::borrow<nb::tuple>(given);
  std::size_t place = 0;
  for (auto* list : {&all.to, &all.labels, &all.avoid}) {
    if (const nb::handle items = fields[place++]; !items.is_none()) *list = numbers_of(items);
  }
  if (const nb::handle cut = fields[place++]; !cut.is_none()) {
    auto& edges = all.cut.emplace();
    const std::vector<std::uint32_t> numbers = numbers_of(cut);
    for (std::size_t at = 0; at + 2 < numbers.size(); at += 3) {
      edges.push_back({numbers[at], numbers[at + 1]});
      if (numbers[at + 2] != any_label) edges.back().label = numbers[at + 2];
    }
  }
  if (const nb::handle limit = fields[place++]; !limit.is_none())
    all.limit = number_of(limit, "limit");
  if (const nb::handle text = fields[place]; !text.is_none())
    all.pattern = text_of(text, "pattern");
  return all;
}

Overrides overrides_of(nb::handle given) {
  Overrides overrides;
  if (given.is_none()) return overrides;
  if (!given[0].is_none()) overrides.shape = parse_shape(text_of(given[0], "shape"));
  if (!given[1].is_none()) overrides.topology = parse_topology(text_of(given[1], "topology"));
  for (const auto [name, on] : nb::cast<nb::dict>(given[2])) {
    overrides.passes[std::string(name_of(parse_pass(text_of(name, "a pass"))))] =
        bool(nb::bool_(on));
  }
  return overrides;
}

/// A fact comes as a query from the nodes that generate it, avoiding those that kill it.
DataflowRequest dataflow_of(const Request& request, bool must) {
  DataflowRequest flow{.must = must,
                       .restrictions = request.restrictions,
                       .direction = request.direction,
                       .output = request.output,
                       .paths = request.paths,
                       .overrides = request.overrides};
  for (const Query& query : request.queries) {
    flow.facts.push_back(
        {query.name, query.from, query.restrictions.avoid.value_or(std::vector<NodeId>())});
  }
  return flow;
}

}  // namespace

Job::Job(Graph graph, nb::handle batch, nb::handle program) : graph_(std::move(graph)) {
  const auto field = [fields = nb::borrow<nb::tuple>(batch)](std::size_t place) {
    return nb::handle(fields[place]);
  };
  const auto asked = choose<Kind>(
      field(kind), {"reach", "hops", "distances", "may", "must", "cfl", "rules"}, "kind");
  if (asked <= Kind::distances) request_.analysis = static_cast<Analysis>(asked);
  request_.output =
      choose<Output>(field(output), {"rows", "summary", "per_node", "count"}, "output");
  request_.sources = numbers_of(field(sources));
  request_.queries.reserve(nb::len(field(queries)));
  for (const nb::handle query : field(queries)) {
    request_.queries.push_back({text_of(query[0], "a name"), numbers_of(query[1]),
                                restrictions_of(query[2]), params_of(query[3])});
  }
  request_.restrictions = restrictions_of(field(restrictions));
  request_.direction =
      choose<Direction>(field(direction), {"forward", "reverse", "undirected"}, "direction");
  request_.paths = nb::cast<bool>(field(paths));
  request_.overrides = overrides_of(field(forced));
  request_.params = params_of(field(params));
  request_.max_rounds = nb::cast<std::uint64_t>(field(max_rounds));

  if (asked == Kind::rules) request_.rules = nb::cast<Rules>(program);
  if (asked == Kind::cfl) grammar_ = nb::cast<Grammar>(program);
  if (asked == Kind::may || asked == Kind::must)
    dataflow_ = dataflow_of(request_, asked == Kind::must);
}

Report Job::run(Engine& engine, Sink& sink, Control& control) const {
  if (dataflow_) return dataflow(engine, graph_, *dataflow_, sink, &control);
  if (grammar_) return cfl(engine, graph_, *grammar_, request_, sink, &control);
  return engine.run(graph_, request_, sink, &control);
}

}  // namespace kleene::python
