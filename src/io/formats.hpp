// One reader for each format of docs/files.md. With 0 threads, each uses every core.
#pragma once

#include <string>

#include "graph/builder.hpp"
#include "graph/name_table.hpp"
#include "io/edge_layout.hpp"
#include "io/text_input.hpp"

namespace kleene {

/// Reads the rows that follow the header. If a `node_file` has filled `ids`, no edge may name
/// another node.
EdgeTable read_edge_rows(TextInput& input, const EdgeLayout& layout, unsigned threads,
                         NameTable& ids, std::string_view node_file = {});

Graph read_matrix_market(TextInput& input, unsigned threads);
Graph read_dimacs(TextInput& input, unsigned threads);
Graph read_metis(TextInput& input, unsigned threads);
/// `stem` is the path of the three files without their extensions.
Graph read_graphalytics(const std::string& stem, const ReadOptions& options);
Graph read_raw_arrays(const std::string& folder, unsigned threads);
Graph read_saved_graph(const std::string& path, unsigned threads);

/// These formats announce themselves, and read as an edge list would give a wrong graph.
bool starts_as_matrix_market(std::string_view text);
bool starts_as_dimacs(std::string_view text);
bool is_saved_graph(const std::string& path);

}  // namespace kleene
