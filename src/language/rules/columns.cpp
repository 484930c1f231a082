#include "language/rules/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/quoted.hpp"
#include "graph/columns.hpp"
#include "kleene/error.hpp"
#include "language/rules/tokens.hpp"

namespace kleene::rules {
namespace {

bool same_name(std::string_view a, std::string_view b, bool any_case) {
  const auto fold = [&](char c) { return any_case && c >= 'A' && c <= 'Z' ? c | 32 : c; };
  return std::ranges::equal(a, b, {}, fold, fold);
}

/// Sets each of `out` to `convert(cell)`.
template <class Cell, class Convert>
void gather(const Cell* cells, Scope scope, const Places& places, i64* out, Convert convert) {
  const NodeId* nodes = scope == Scope::dst ? places.heads : places.tails;
  const u32 count = places.count;
  if (scope == Scope::edge) {
    std::transform(cells + places.first_edge, cells + places.first_edge + count, out, convert);
  } else {
    for (u32 at = 0; at < count; ++at) out[at] = convert(cells[nodes[at]]);
  }
}

bool is_empty(double cell) { return std::isnan(cell); }
bool is_empty(std::integral auto cell) { return static_cast<i64>(cell) == missing_integer; }
i64 word_in(double cell) { return bits_as<i64>(cell); }
i64 word_in(std::integral auto cell) { return cell; }

template <class Cell>
void set_numbers(ColumnUse& column, std::span<const Cell> cells) {
  column.type = std::is_same_v<Cell, double> ? ValueType::real : ValueType::integer;
  column.cells = Array<const Cell>(cells, nullptr);
}

}  // namespace

void ColumnUse::load(const Places& places, i64* values) const {
  if (std::holds_alternative<std::monostate>(cells)) std::fill_n(values, places.count, 1);
  visit_weights(cells, [&](const auto& all) {
    gather(all.data(), scope, places, values,
           [](auto cell) { return is_empty(cell) ? 0 : word_in(cell); });
  });
  if (words.empty()) return;
  for (u32 at = 0; at < places.count; ++at) values[at] = words[values[at]];
}

void ColumnUse::load_emptiness(const Places& places, i64* empty) const {
  const i64 code = empty_code ? i64{*empty_code} : missing_integer;
  visit_weights(cells, [&](const auto& all) {
    gather(all.data(), scope, places, empty, [&](auto cell) -> i64 {
      return words.empty() ? is_empty(cell) : word_in(cell) == code;
    });
  });
}

Columns::Columns(const GraphData& graph, std::span<const Column> nodes)
    : graph_(graph), nodes_(nodes) {
  for (const Column& column : nodes) {
    const std::size_t size =
        std::visit([](const auto& values) { return values.size(); }, column.values);
    if (size == graph.node_count) continue;
    throw InputError(fmt::format("the node column {} has {} values, but the graph has {} nodes",
                                 in_quotes(column.name), size, graph.node_count));
  }
}

std::optional<u32> Columns::use(Scope scope, std::string_view name) {
  for (u32 place = 0; place < used_.size(); ++place) {
    if (used_[place].scope == scope && used_[place].name == name) return place;
  }
  for (const bool any_case : {false, true}) {
    auto column = scope == Scope::edge ? edge_column(name, any_case) : node_column(name, any_case);
    if (!column) continue;
    column->name = name;
    column->scope = scope;
    used_.push_back(std::move(*column));
    return used_.size() - 1;
  }
  return std::nullopt;
}

std::variant<u32, std::string> Columns::use_as(u32 column, ValueType type) {
  ColumnUse typed = used_[column];
  for (u32 place = column; place < used_.size(); ++place) {
    const ColumnUse& other = used_[place];
    if (other.scope == typed.scope && other.name == typed.name && other.type == type) return place;
  }
  typed.type = type;
  for (i64& word : typed.words) {
    const std::string_view text = texts_[word];
    // Spreadsheets write TRUE and FALSE.
    const bool truth = same_name(text, "true", true) || same_name(text, "false", true);
    auto literal =
        truth ? Literal{ValueType::boolean, text.size() == 4 ? 1 : 0} : parse_literal(text);
    // Bits print as an unsigned integer, which may be too large for a literal.
    if (u64 bits = 0; !literal && std::from_chars(text.begin(), text.end(), bits) ==
                                      std::from_chars_result{text.end(), {}})
      literal = {ValueType::bits, static_cast<i64>(bits)};
    const auto value = literal ? literal_as(*literal, type) : std::nullopt;
    if (!value && !text.empty()) return std::string(text);
    word = value.value_or(0);
  }
  used_.push_back(std::move(typed));
  return static_cast<u32>(used_.size() - 1);
}

std::optional<ColumnUse> Columns::edge_column(std::string_view name, bool any_case) {
  ColumnUse column{};
  for (const Attribute& attribute : graph_.attributes) {
    if (!same_name(attribute.name, name, any_case)) continue;
    if (const auto* texts = std::get_if<TextValues>(&attribute.values)) {
      column.type = ValueType::text;
      column.cells = texts->codes;
      for (u32 code = 0; code < texts->names.size(); ++code) add_text(column, texts->names[code]);
    } else if (const auto* integers = std::get_if<Array<const i64>>(&attribute.values)) {
      set_numbers<i64>(column, *integers);
    } else {
      set_numbers<double>(column, std::get<Array<const double>>(attribute.values));
    }
    return column;
  }
  if (same_name(name, "weight", any_case) || same_name(name, graph_.weight_name, any_case)) {
    graph_.require_sound_weights();
    column.type = graph_.weight_kind() == WeightKind::real ? ValueType::real : ValueType::integer;
    column.cells = graph_.edges.weights;
    column.is_weight = true;
    return column;
  }
  if (!same_name(name, "label", any_case) || graph_.labels.empty()) return std::nullopt;
  column.type = ValueType::text;
  column.cells = graph_.edges.codes;
  column.is_label = true;
  for (u32 code = 0; code < 2 * graph_.labels.size(); ++code)
    add_text(column, graph_.labels[code / 2]);
  return column;
}

std::optional<ColumnUse> Columns::node_column(std::string_view name, bool any_case) {
  const auto found = std::ranges::find_if(
      nodes_, [&](const Column& column) { return same_name(column.name, name, any_case); });
  if (found == nodes_.end()) return std::nullopt;
  ColumnUse column{};
  if (const auto* texts = std::get_if<std::vector<std::string>>(&found->values)) {
    const auto codes = Array<u32>::uninitialised(texts->size());
    std::unordered_map<std::string_view, u32> known;
    std::ranges::transform(*texts, codes.begin(), [&](const std::string& text) {
      const auto [entry, fresh] = known.try_emplace(text, known.size());
      if (fresh) add_text(column, text);
      return entry->second;
    });
    column.type = ValueType::text;
    column.cells = Array<const u32>(codes);
  } else if (const auto* integers = std::get_if<std::vector<i64>>(&found->values)) {
    set_numbers<i64>(column, *integers);
  } else {
    set_numbers<double>(column, std::get<std::vector<double>>(found->values));
  }
  return column;
}

void Columns::add_text(ColumnUse& column, std::string_view text) {
  if (text.empty() && !column.empty_code) column.empty_code = column.words.size();
  column.words.push_back(word_of_text(text));
}

i64 Columns::word_of_text(std::string_view text) {
  const auto [entry, fresh] = words_.try_emplace(std::string(text), texts_.size());
  if (fresh) texts_.emplace_back(entry->first);
  return entry->second;
}

std::string Columns::names(Scope scope) const {
  if (scope != Scope::edge) return list_names(nodes_);
  std::string list = graph_.weight_name + (graph_.labels.empty() ? "" : ", label");
  return graph_.attributes.empty() ? list : list + ", " + list_names(graph_.attributes);
}

}  // namespace kleene::rules
