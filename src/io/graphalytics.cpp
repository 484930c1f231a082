// LDBC Graphalytics: NAME.v lists the nodes, NAME.e the edges, and NAME.properties describes them.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/lower_case.hpp"
#include "core/quoted.hpp"
#include "io/blocks.hpp"
#include "io/formats.hpp"

namespace kleene {
namespace {

/// The file may be gzipped. Empty if it is missing.
std::string existing(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) return path;
  return std::filesystem::exists(path + ".gz", ignored) ? path + ".gz" : "";
}

struct Properties {
  bool directed = true;
  std::optional<i64> nodes;
  std::optional<i64> edges;
};

Properties read_properties(const std::string& path) {
  Properties properties;
  TextInput input(path);
  const auto read_line = [&](const Block& line) {
    const std::size_t equals = line.text.find_first_of("=:");
    if (is_blank_or_comment(line.text) || equals == std::string_view::npos) return;
    const std::string_view key = trimmed(line.text.substr(0, equals));
    const std::string value = lower_case(trimmed(line.text.substr(equals + 1)));
    if (key.ends_with(".meta.vertices")) properties.nodes = canonical_integer(value);
    if (key.ends_with(".meta.edges")) properties.edges = canonical_integer(value);
    if (key != "directed" && !key.ends_with(".directed")) return;
    if (value != "true" && value != "false") {
      line.fail(line.begin(), fmt::format("expected true or false, found {}", in_quotes(value)));
    }
    properties.directed = value == "true";
  };
  for_each_block(input, {}, [&](const Block& block) { for_each_line(block, read_line); });
  return properties;
}

/// Integer ids are put in numeric order, as the format wants them.
void read_node_list(TextInput& input, NameTable& ids, unsigned threads) {
  NameBatch batch(ids);
  for_each_block(input, table_records(blanks), [&](const Block& block) {
    RowReader row(block, blanks);
    while (row.next()) batch.add(row[0]);
    batch.take_numbers();
  });
  if (std::ranges::is_sorted(ids.integers())) return;
  std::vector<i64> sorted(ids.integers().begin(), ids.integers().end());
  std::ranges::sort(sorted);
  ids.finish();
  number_all(ids, sorted, sorted.size(), threads);
}

}  // namespace

Graph read_graphalytics(const std::string& stem, const ReadOptions& options) {
  const std::string edge_path = existing(stem + ".e");
  TextInput edges(edge_path.empty() ? stem + ".e" : edge_path);
  const std::string node_path = existing(stem + ".v");
  if (node_path.empty()) {
    edges.fail(fmt::format(
        "its list of nodes, {}.v, is missing; to read the edges alone, give --input-format edges",
        stem));
  }
  const std::string properties_path = existing(stem + ".properties");
  const Properties properties =
      properties_path.empty() ? Properties() : read_properties(properties_path);
  const auto check = [&](const TextInput& input, u64 found, std::optional<i64> promised,
                         std::string_view things) {
    if (!promised || static_cast<u64>(*promised) == found) return;
    input.fail(fmt::format("{} promises {} {}, but the file has {}", properties_path, *promised,
                           things, found));
  };

  TextInput nodes(node_path);
  NameTable ids;
  read_node_list(nodes, ids, options.threads);
  check(nodes, ids.size(), properties.nodes, "nodes");
  const EdgeLayout layout = read_edge_layout(edges, options, false);
  EdgeTable table = read_edge_rows(edges, layout, options.threads, ids, node_path);
  check(edges, table.sources.size(), properties.edges, "edges");
  if (!properties.directed) table.mirror = Mirror::same_weight;
  return build_graph(std::move(table), options.threads);
}

}  // namespace kleene
