// Files that speak of a graph's nodes: lists, facts and attribute tables.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <iterator>

#include "core/lower_case.hpp"
#include "core/quoted.hpp"
#include "graph/graph_data.hpp"
#include "graph/name_table.hpp"
#include "io/blocks.hpp"
#include "io/cell_collector.hpp"
#include "io/mapped_file.hpp"
#include "io/table_sample.hpp"
#include "kleene/error.hpp"
#include "kleene/read.hpp"

namespace kleene {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, lower_case(text)) != words.end();
}

bool names_id_column(std::string_view name) {
  return is_one_of(name, {"id", "node", "node_id", "node id", "vertex"});
}

NodeId node_at(const Graph& graph, std::string_view id, const Block& block, const char* at) {
  try {
    return graph.node(id);
  } catch (const InputError& error) {
    block.fail(at, error.what());
  }
}

/// The ids of one block, which are looked up together.
class IdBatch {
 public:
  void add(std::string_view id, const char* row) {
    ids_.push_back(id);
    rows_.push_back(row);
  }
  const char* row(std::size_t place) const { return rows_[place]; }

  std::vector<NodeId> nodes(const Graph& graph, const Block& block) const {
    std::vector<NodeId> nodes = graph.data()->ids.find_all(ids_);
    const auto unknown =
        static_cast<std::size_t>(std::ranges::find(nodes, Names::absent) - nodes.begin());
    if (unknown < nodes.size()) node_at(graph, ids_[unknown], block, rows_[unknown]);
    return nodes;
  }

 private:
  std::vector<std::string_view> ids_;
  std::vector<const char*> rows_;
};

/// The one filled cell of a line that a spreadsheet has quoted or padded with separators.
std::string only_cell(const Block& line) {
  const std::string_view text = trimmed(line.text);
  RowReader row(line, text.ends_with(';') ? ';' : ',');
  if (!row.try_next())
    return text.find_first_not_of(",;\" \t") == std::string_view::npos ? "" : std::string(text);
  return std::string(row.fields().size() == 1 ? row[0] : text);
}

bool heads_a_list(std::string_view name) {
  return names_id_column(name) ||
         is_one_of(name, {"ids", "nodes", "name", "source", "sources", "src", "from", "target",
                          "targets", "dst", "to"});
}

/// Passes over a heading that comes before any id, and over the titles above it. If it heads a
/// table of several columns, returns the one that holds the ids.
std::optional<std::size_t> read_list_heading(TextInput& input, char separator, const Graph& graph) {
  constexpr int most_titles = 4;
  Block rest = input.peek();
  for (int titles = 0; titles <= most_titles && !rest.text.empty();) {
    const Block line{rest.text.substr(0, rest.text.find('\n') + 1), rest.file};
    rest.text.remove_prefix(line.text.size());
    const std::string cell = only_cell(line);
    if (graph.find_node(trimmed(line.text)) || (!cell.empty() && graph.find_node(cell))) break;
    if (cell.empty() || starts_comment(cell[0])) continue;
    if (heads_a_list(cell)) {
      input.skip_to(line.end());
      break;
    }
    RowReader row(line, separator);
    if (separator != blanks && row.try_next()) {
      for (const auto heads_ids : {names_id_column, heads_a_list}) {
        if (std::ranges::count_if(row.fields(), heads_ids) != 1) continue;
        input.skip_to(line.end());
        return std::ranges::find_if(row.fields(), heads_ids) - row.fields().begin();
      }
    }
    ++titles;
  }
  return std::nullopt;
}

/// An id is taken as it stands, even if it looks like a comment or holds a separator.
void read_list_lines(const Block& block, const Graph& graph, std::vector<NodeId>& nodes) {
  std::vector<std::string_view> texts;
  for (std::string_view rest = block.text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    if (const std::string_view text = trimmed(line); !text.empty()) texts.push_back(text);
  }
  const std::vector<NodeId> found = graph.data()->ids.find_all(texts);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (found[i] != Names::absent) {
      nodes.push_back(found[i]);
    } else if (!starts_comment(texts[i][0])) {
      const std::string_view rest(texts[i].data(), block.end());
      const std::string cell = only_cell({rest.substr(0, rest.find('\n') + 1), block.file});
      if (!cell.empty()) nodes.push_back(node_at(graph, cell, block, rest.data()));
    }
  }
}

std::vector<NodeId> read_raw_nodes(const std::string& path, const Graph& graph) {
  std::vector<NodeId> nodes;
  for (const u32 id : map_array<u32>(path)) {
    const std::optional<NodeId> node = graph.find_node(std::to_string(id));
    if (!node) throw InputError(fmt::format("{}: unknown node \"{}\"", path, id));
    nodes.push_back(*node);
  }
  return nodes;
}

template <class T>
std::vector<T> by_node(const Array<const T>& values, const std::vector<NodeId>& nodes,
                       NodeId node_count) {
  std::vector<T> column(node_count);
  if constexpr (std::is_integral_v<T>) {
    std::ranges::fill(column, missing_integer);
  } else {
    std::ranges::fill(column, std::nan(""));
  }
  for (std::size_t row = 0; row < nodes.size(); ++row) column[nodes[row]] = values[row];
  return column;
}

std::vector<std::string> by_node(const TextValues& values, const std::vector<NodeId>& nodes,
                                 NodeId node_count) {
  std::vector<u32> codes(node_count, Names::absent);
  for (std::size_t row = 0; row < nodes.size(); ++row) codes[nodes[row]] = values.codes[row];
  std::vector<std::string> column;
  column.reserve(node_count);
  for (const u32 code : codes) column.push_back(code == Names::absent ? "" : values.names[code]);
  return column;
}

struct FactColumns {
  std::size_t fact = 0;
  std::size_t node = 1;
  std::size_t width = 2;
};

/// Passes over a header that comes before any fact, and over the titles above it.
FactColumns read_fact_header(TextInput& input, const std::vector<SampleRow>& rows,
                             const Graph& graph) {
  for (const SampleRow& row : rows) {
    const std::vector<std::string>& names = row.fields;
    const auto fact = std::ranges::find(names, "fact", lower_case);
    const auto node = std::ranges::find_if(names, names_id_column);
    if (fact != names.end() && node != names.end()) {
      input.skip_to(row.end);
      return {static_cast<std::size_t>(fact - names.begin()),
              static_cast<std::size_t>(node - names.begin()), names.size()};
    }
    if (names.size() == 2 && graph.find_node(names[1])) break;
  }
  return {};
}

struct NodeHeader {
  char separator = blanks;
  std::vector<std::string> names{};
  std::size_t id_column = 0;
};

/// The first row with an id column, or else the first with two names; titles above it are skipped.
NodeHeader read_node_header(TextInput& input, const Graph& graph) {
  const Block head = peek_table(input);
  const char separator = detect_separator(head);
  const std::vector<SampleRow> rows = sample_rows(head, separator);
  const SampleRow* first = nullptr;
  for (const SampleRow& row : rows) {
    if (row.filled_count() < 2) continue;
    const auto id = std::ranges::find_if(row.fields, names_id_column);
    if (id != row.fields.end() && (first == nullptr || !graph.find_node(row.fields[0]))) {
      input.skip_to(row.end);
      return {separator, row.fields, static_cast<std::size_t>(id - row.fields.begin())};
    }
    if (graph.find_node(row.fields[0])) break;
    if (first == nullptr) first = &row;
  }
  if (first == nullptr) {
    head.fail(head.begin(),
              "expected a header row that names the columns, such as \"id,capacity\"");
  }
  input.skip_to(first->end);
  return {separator, first->fields, 0};
}

}  // namespace

std::vector<NodeId> read_nodes(const std::string& path, const Graph& graph) {
  if (path.ends_with(".u32")) return read_raw_nodes(path, graph);
  std::vector<NodeId> nodes;
  TextInput input(path);
  skip_separator_hint(input);
  const char separator = detect_separator(input.peek());
  if (const auto column = read_list_heading(input, separator, graph)) {
    for_each_block(input, table_records(separator), [&](const Block& block) {
      IdBatch ids;
      RowReader row(block, separator);
      while (row.next()) ids.add(row[*column], row.row_begin());
      std::ranges::copy(ids.nodes(graph, block), std::back_inserter(nodes));
    });
  } else {
    for_each_block(input, {}, [&](const Block& block) { read_list_lines(block, graph, nodes); });
  }
  return nodes;
}

std::vector<FactNodes> read_facts(const std::string& path, const Graph& graph) {
  TextInput input(path);
  const Block head = peek_table(input);
  const char separator = detect_separator(head);
  const FactColumns columns = read_fact_header(input, sample_rows(head, separator), graph);

  std::vector<FactNodes> facts;
  NameTable names;
  NameBatch batch(names);
  for_each_block(input, table_records(separator), [&](const Block& block) {
    IdBatch ids;
    RowReader row(block, separator);
    while (row.next()) {
      if (row.fields().size() > columns.width || row[columns.fact].empty() ||
          row[columns.node].empty()) {
        row.fail(fmt::format("expected two columns, a fact and a node, found {}",
                             in_quotes(row.text())));
      }
      batch.add(row[columns.fact]);
      ids.add(row[columns.node], row.row_begin());
    }
    const std::span<const u32> places = batch.take_numbers();
    facts.resize(names.size());
    const std::vector<NodeId> nodes = ids.nodes(graph, block);
    for (std::size_t i = 0; i < nodes.size(); ++i) facts[places[i]].nodes.push_back(nodes[i]);
  });
  const Names named = names.finish();
  for (u32 place = 0; place < named.size(); ++place) facts[place].fact = named[place];
  return facts;
}

std::vector<Column> read_node_columns(const std::string& path, const Graph& graph) {
  TextInput input(path);
  const NodeHeader header = read_node_header(input, graph);
  const std::size_t width = header.names.size();
  std::vector<NodeId> nodes;
  std::vector<bool> listed(graph.node_count());
  std::vector<CellCollector> cells(width);
  for_each_block(input, table_records(header.separator), [&](const Block& block) {
    IdBatch ids;
    std::vector<std::vector<std::string_view>> found(width);
    RowReader row(block, header.separator);
    while (row.next()) {
      if (row.fields().size() > width) {
        row.fail(fmt::format("expected {} columns, found {} in {}", width, row.fields().size(),
                             in_quotes(row.text())));
      }
      if (row[header.id_column].empty())
        row.fail(fmt::format("{} has no id", in_quotes(row.text())));
      ids.add(row[header.id_column], row.row_begin());
      for (std::size_t column = 0; column < width; ++column) {
        if (column != header.id_column) found[column].push_back(row[column]);
      }
    }
    for (std::size_t column = 0; column < width; ++column) cells[column].append(found[column]);
    for (std::size_t place = 0; const NodeId node : ids.nodes(graph, block)) {
      if (listed[node]) {
        block.fail(ids.row(place),
                   fmt::format("the node {} has a row already", in_quotes(graph.id(node))));
      }
      listed[node] = true;
      nodes.push_back(node);
      ++place;
    }
  });

  std::vector<Column> columns;
  for (std::size_t column = 0; column < width; ++column) {
    const std::string& name = header.names[column];
    if (column == header.id_column || name.empty()) continue;
    if (std::ranges::count(columns, name, &Column::name) != 0) {
      input.fail(fmt::format("the column {} is given twice", in_quotes(name)));
    }
    std::visit(
        [&](const auto& values) {
          columns.push_back({name, by_node(values, nodes, graph.node_count())});
        },
        cells[column].finish(header.separator == ';', 0));
  }
  return columns;
}

}  // namespace kleene
