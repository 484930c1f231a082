#include "kleene/graph.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/quoted.hpp"
#include "graph/graph_data.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

void check_number(u32 number, const Names& names, std::string_view what) {
  if (number >= names.size()) {
    throw InputError(
        fmt::format("there is no {} number {}: the graph has {}", what, number, names.size()));
  }
}

ColumnType type_of(const AttributeValues& values) {
  if (std::holds_alternative<TextValues>(values)) return ColumnType::text;
  return std::holds_alternative<Array<const i64>>(values) ? ColumnType::integer : ColumnType::real;
}

}  // namespace

WeightKind GraphData::weight_kind() const {
  if (std::holds_alternative<std::monostate>(edges.weights)) return WeightKind::none;
  return std::holds_alternative<Array<const double>>(edges.weights) ? WeightKind::real
                                                                    : WeightKind::integer;
}

void GraphData::require_sound_weights() const {
  if (!weight_fault.empty()) throw InputError(weight_fault);
}

const Attribute* GraphData::find_attribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

NodeId Graph::node_count() const { return data_->node_count; }
EdgeIndex Graph::edge_count() const { return data_->edge_count(); }
LabelId Graph::label_count() const { return data_->labels.size(); }
WeightKind Graph::weight_kind() const { return data_->weight_kind(); }

GraphInfo Graph::info() const {
  GraphInfo info{.nodes = node_count(),
                 .edges = edge_count(),
                 .undirected = data_->symmetric,
                 .weights = weight_kind(),
                 .min_weight = data_->weight_range.min,
                 .max_weight = data_->weight_range.max,
                 .weight_fault = data_->weight_fault};
  for (LabelId label = 0; label < label_count(); ++label)
    info.labels.push_back({label_name(label)});
  for (const u32 code : data_->edges.codes) ++info.labels[code / 2].edges;
  for (const Attribute& attribute : data_->attributes) {
    info.attributes.push_back({attribute.name, type_of(attribute.values)});
  }
  return info;
}

std::string Graph::id(NodeId node) const {
  check_number(node, data_->ids, "node");
  return data_->ids[node];
}

void Graph::append_id(NodeId node, std::string& text) const {
  check_number(node, data_->ids, "node");
  Names::Scratch scratch;
  text += data_->ids.view(node, scratch);
}

bool Graph::has_integer_ids() const { return data_->ids.all_integers(); }

void Graph::integer_ids(std::span<const NodeId> nodes, std::int64_t* ids) const {
  if (nodes.empty()) return;
  check_number(std::ranges::max(nodes), data_->ids, "node");
  if (const auto* listed = std::get_if<Names::Integers>(&data_->ids.storage())) {
    std::ranges::transform(nodes, ids, [&](NodeId node) { return (*listed)[node]; });
  } else {
    const i64 first = std::get<Names::Numbered>(data_->ids.storage()).first;
    std::ranges::transform(nodes, ids, [first](NodeId node) { return first + node; });
  }
}

Graph Graph::detached() const { return Graph(std::make_shared<GraphData>(*data_)); }

std::optional<NodeId> Graph::find_node(std::string_view id) const { return data_->ids.find(id); }

NodeId Graph::node(std::string_view id) const {
  if (const auto found = find_node(id)) return *found;
  std::string hint;
  if (std::holds_alternative<Names::Numbered>(data_->ids.storage()) && node_count() > 0) {
    hint = fmt::format(": the ids run from {} to {}", data_->ids[0], data_->ids[node_count() - 1]);
  }
  throw InputError(fmt::format("unknown node {}{}", in_quotes(id), hint));
}

std::string Graph::label_name(LabelId label) const {
  check_number(label, data_->labels, "label");
  return data_->labels[label];
}

std::optional<LabelId> Graph::find_label(std::string_view name) const {
  return data_->labels.find(name);
}

LabelId Graph::label(std::string_view name) const {
  if (const auto found = find_label(name)) return *found;
  constexpr LabelId most_shown = 10;
  std::string known;
  for (LabelId label = 0; label < std::min(label_count(), most_shown); ++label) {
    known += (label == 0 ? "" : ", ") + in_quotes(label_name(label));
  }
  if (label_count() > most_shown) known += fmt::format(" and {} more", label_count() - most_shown);
  throw InputError(fmt::format("unknown label {}: the graph has {}", in_quotes(name),
                               known.empty() ? "no labels" : known));
}

}  // namespace kleene
