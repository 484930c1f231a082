// Reading files. Any text may be gzipped or UTF-16, and the path "-" is standard input.
// Everything here throws an `InputError` that gives the file, the line and the cause.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kleene/graph.hpp"
#include "kleene/query.hpp"

namespace kleene {

enum class InputFormat { by_extension, edges, mtx, gr, metis };

struct ReadOptions {
  InputFormat format = InputFormat::by_extension;
  /// Names an edge list's columns in order, in a header's words; "_" skips one.
  std::vector<std::string> columns{};
  /// Whether an edge list's first row is a header; unset, the row itself must show it.
  std::optional<bool> header{};
  /// 0 uses every core.
  unsigned threads = 0;
};

/// Reads any format of docs/files.md.
Graph read_graph(const std::string& path, const ReadOptions& options = {});

/// Writes a `.kg` file, replacing an earlier one only once the new one is whole.
void save_graph(const Graph& graph, const std::string& path);

/// Hands `put` the bytes of a `.kg` file, piece by piece.
void encode_graph(const Graph& graph, const std::function<void(std::string_view)>& put);

/// Copies and checks the bytes of a `.kg` file, which may be cut into pieces anywhere.
Graph decode_graph(std::span<const std::string_view> pieces);

/// A list of ids, one a line, in order and with repeats kept.
std::vector<NodeId> read_nodes(const std::string& path, const Graph& graph);

/// JSON Lines, one query a line. A query without a name is named by its 0-based place, and one
/// without `from` has no seeds.
std::vector<Query> read_queries(const std::string& path, const Graph& graph);

struct FactNodes {
  std::string fact;
  std::vector<NodeId> nodes;
};

/// Rows of `fact node`, gathered by fact in order of first appearance.
std::vector<FactNodes> read_facts(const std::string& path, const Graph& graph);

/// A table with a header row whose first column, or else the one named `id` or `node`, holds ids.
/// Gives each other column with a value for each node. Where the table has none, that is the least
/// `int64_t`, NaN or "".
std::vector<Column> read_node_columns(const std::string& path, const Graph& graph);

/// A whole text file as UTF-8, without a byte-order mark. Line ends are left as they are.
std::string read_text(const std::string& path);

}  // namespace kleene
